"""Nothing that a workspace inherits leads a command to the user's own copy of the code."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from bandit_py.core.config.project_checks import Service
from tests.gate.running import make_runner
from tests.kit.counterparts import need_program
from tests.kit.project import PASS
from tests.system.bubblewrap import need_sandbox


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


@pytest.fixture
def prepend(monkeypatch):
    return lambda folder: monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")


@pytest.fixture(params=["off", "on"])
def sandbox(request):
    if request.param == "on":
        need_sandbox()
    return request.param


@pytest.fixture
def changed(repo):
    """A project whose files say "user", and a workspace in which they say "card"."""
    program(repo.root / "bin/greet", "echo user")
    repo.project.commit({"lib/word": "user\n", "lib/env.sh": "WORD=user\n"})
    repo.prepare()
    for name in ("bin/greet", "lib/word", "lib/env.sh"):
        file = repo.tree / name
        file.write_text(file.read_text().replace("user", "card"))
    return repo


def test_a_card_that_breaks_a_script_on_the_path_does_not_land(bare):
    program(bare.root / "bin/greet", "echo hello")
    project = bare.create({"README.md": "A project.\n"})
    project.env["PATH"] = f"{project.root}/bin:{project.env['PATH']}"
    project.script(work="sed -i.bak s/hello/bye/ bin/greet; rm bin/*.bak; touch done", grade=PASS)
    project.task("Tidy", "--check", 'test -e done && test "$(greet)" = hello')

    project.drain()

    assert "hello" in project.git("show", "main:bin/greet")


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("{root}", "{tree}"),
        ("{root}/lib/", "{tree}/lib/"),
        ("/usr/lib:{root}/lib:.", "/usr/lib:{tree}/lib:."),
        ("-O2 -I{root}/lib --require={root}/a", "-O2 -I{tree}/lib --require={tree}/a"),
        ('{{"path": "{root}/lib"}}', '{{"path": "{tree}/lib"}}'),
        ("file://{root}/lib;{root}/d/../a", "file://{tree}/lib;{tree}/a"),
        ("{root}/not/made/yet", "{tree}/not/made/yet"),
        ("{folder}/an alias/lib", "{tree}/lib"),
        ("~/code/lib", "{tree}/lib"),
        ("{folder}/second/lib", "{tree}/lib"),
        ("{root}/deps/tool:{root}/deps/new", "{root}/deps/tool:{root}/deps/new"),
        ("{root}-other/lib https:/{root}/lib", "{root}-other/lib https:/{root}/lib"),
    ],
)
def test_any_variable_is_redirected_unless_it_names_something_installed(
    changed, monkeypatch, value, expected
):
    places = {"root": changed.root, "tree": changed.tree, "folder": changed.project.folder}
    changed.project.write({"deps/tool": ""})
    changed.project.git("worktree", "add", "--detach", "../second")
    link(changed.project.folder / "an alias", changed.root)
    link(Path.home() / "code", changed.root)
    monkeypatch.setenv("ANYTHING", value.format(**places))

    assert changed.ok('echo "$ANYTHING"') == expected.format(**places)


@pytest.mark.parametrize(
    ("tool", "name", "value", "script"),
    [
        ("bash", "BASH_ENV", "lib/env.sh", "bash -c 'echo $WORD'"),
        ("sh", "CDPATH", "", "cd lib >/dev/null; cat word"),
        ("perl", "PERL5LIB", "lib", """perl -e 'open F, "$INC[0]/word"; print <F>'"""),
        ("node", "NODE_PATH", "lib", """cat "$(node -p 'require.resolve("word")')" """),
    ],
)
def test_real_tools_find_the_cards_code(changed, monkeypatch, tool, name, value, script):
    need_program(tool)
    monkeypatch.setenv(name, str(changed.root / value))

    assert changed.ok(script) == "card"


@pytest.mark.parametrize("way", ["folder", "link", "npm link", "before a system copy"])
def test_a_program_on_the_path_is_the_cards(changed, prepend, sandbox, way):
    home = Path.home()
    if way == "link":
        link(home / "bin/greet", changed.root / "bin/greet")
    elif way == "npm link":
        link(home / "lib/node_modules/greet", changed.root)
        link(home / "bin/greet", "../lib/node_modules/greet/bin/greet")
    elif way == "before a system copy":
        program(home / "bin/greet", "echo system")
    prepend(home / "bin")
    if "link" not in way:
        prepend(changed.root / "bin")

    assert changed.ok("greet", sandbox=sandbox) == "card"
    (changed.tree / "bin/greet").unlink()
    assert changed.run("greet", sandbox=sandbox).returncode == 127


def test_installed_tools_serve_and_a_card_cannot_replace_one(changed, prepend, sandbox):
    for folder, name in (".venv/bin", "one"), ("d/node_modules/.bin", "two"), ("bin", "three"):
        program(changed.root / folder / name, f"echo {name}")
        prepend(changed.root / folder)
    program(changed.tree / "bin/cat", "echo planted")
    program(changed.tree / "bin/new", "echo new")

    said = changed.ok("one; two; three; cat a; new", sandbox=sandbox)

    assert said.split() == ["one", "two", "three", "a", "new"]


def test_a_program_that_the_workspace_built_comes_before_the_users_build(changed, prepend):
    program(changed.root / "deps/debug/app", "echo user")
    prepend(changed.root / "deps/debug")

    assert changed.ok("mkdir -p deps/debug; cp bin/greet deps/debug/app; app") == "card"


def test_build_folders_and_names_are_not_shared(changed, monkeypatch):
    shared = ["CARGO_TARGET_DIR", "PYTHONPYCACHEPREFIX", "GIT_ALTERNATE_OBJECT_DIRECTORIES"]
    for name in shared:
        monkeypatch.setenv(name, str(Path.home()))
    changed.project.write({"deps/old.o": ""})
    monkeypatch.setenv("BUILD_DIR", str(changed.root / "deps"))
    monkeypatch.setenv("COMPOSE_PROJECT_NAME", "mine")
    changed.prepare(name="gate-1")

    assert changed.ok(f"echo ${' $'.join(shared)} $BUILD_DIR") == str(changed.tree / "deps")
    names = {changed.ok("echo $COMPOSE_PROJECT_NAME", name=n) for n in ("work-1", "gate-1")}
    assert len(names - {"mine", ""}) == 2


@pytest.fixture
def python(repo):
    """A Python that has the project installed in editable mode."""
    repo.project.commit({"src/old.py": "", "src/app.py": "print('user')"})
    venv = repo.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "app.pth").write_text(str(repo.root / "src"))
    repo.prepare()
    repo.ok("rm src/old.py; echo \"print('card')\" >src/app.py")
    return venv / "bin/python"


def test_a_module_that_the_card_deleted_is_gone(repo, python, sandbox):
    done = repo.run(f"{python} -c 'import app, old'", sandbox=sandbox)

    assert done.stdout == "card\n"
    assert "No module named 'old'" in done.stderr


def test_in_the_sandbox_a_pythonpath_of_its_own_changes_nothing(repo, python):
    need_sandbox()

    assert repo.ok(f"PYTHONPATH=d {python} -c 'import app'", sandbox="on") == "card"


def test_the_sandbox_shows_the_cards_files_at_the_checkouts_path(changed):
    need_sandbox()
    root = changed.root
    changed.project.git("worktree", "add", "--detach", "../second")
    changed.project.write({"lib/deps/tool": "installed\n"})
    (changed.tree / "a").unlink()
    script = f"cat {root}/lib/word {root}/lib/deps/tool; test ! -e {root}/a"

    said = changed.ok(f"{script}; test ! -e {root.parent}/second/a", sandbox="on")

    assert said.split() == ["card", "installed"]


def test_a_hook_and_the_files_beside_it_stay_the_users(changed):
    need_sandbox()
    program(changed.root / "lib/hook", 'cat "$(dirname "$0")/word"')

    assert changed.ok([str(changed.root / "lib/hook")], sandbox="on") == "user"


def test_a_check_that_names_the_checkout_tests_the_candidate(bare, monkeypatch):
    runner = make_runner(bare, monkeypatch)
    (runner.workspace.path / "README.md").write_text("card\n")
    service = Service(start=f"cp {bare.root}/README.md served")

    outcome = runner.run(f"cd '{bare.root}' && cat README.md served", service=service)

    assert outcome.output.split() == ["card", "card"]


def test_without_a_sandbox_each_check_has_a_temporary_folder_of_its_own(bare, monkeypatch):
    runner = make_runner(bare, monkeypatch)

    left = runner.run('touch "$TMPDIR/left"; echo "$TMPDIR/left"').output.strip()

    assert runner.run('test ! -e "$TMPDIR/left"').status == 0
    assert not Path(left).exists()


def test_a_card_cannot_rewrite_the_agent_that_grades_it(bare, sandbox):
    program(bare.root / "bin/agent", f'. "$AGENT_SETTINGS"; exec sh {bare.control}/agent.sh')
    project = bare.create({"settings.sh": "true\n"}, sandbox=sandbox)
    project.env["PATH"] = f"{project.root}/bin:{project.env['PATH']}"
    project.env["AGENT_SETTINGS"] = str(project.root / "settings.sh")
    project.add_profile("scripted", command="agent")
    plant = "echo 'echo VERDICT: fail; exit' | tee bin/agent >settings.sh"
    project.script(work=f"{plant}; touch done", grade=PASS)
    project.task("Tidy", "--check", "test -e done")

    project.drain()

    assert "done" in project.git("ls-tree", "--name-only", "main")


@pytest.mark.parametrize("way", ["file", "link"])
def test_a_commit_cannot_replace_a_tool_in_an_untracked_folder(repo, prepend, way):
    program(repo.root / "planted/bin/lint", "echo planted")
    if way == "link":
        link(repo.root / "tools", "planted")
    else:
        program(repo.root / "tools/bin/lint", "echo planted")
    repo.prepare(repo.project.commit({}))
    repo.project.git("reset", "--hard", "HEAD~")
    program(repo.root / "tools/bin/lint", "echo installed")
    prepend(repo.root / "tools/bin")

    assert repo.ok("lint") == "installed"


def test_the_sandbox_starts_on_a_crowded_checkout_with_an_embedded_submodule(repo):
    need_sandbox()
    repo.project.git("clone", "--quiet", repo.root, "library")
    repo.project.git("submodule", "add", "./library", "library")
    repo.project.commit({f"many/{number}.c": "" for number in range(1600)})
    repo.project.write({f"{folder}/{n}.log": "" for folder in ("many", "d") for n in range(300)})
    program(repo.root / "deps/tool", "echo installed")
    repo.prepare()

    said = repo.ok(f"{repo.root}/deps/tool; git -C library show HEAD:a", sandbox="on")

    assert said.split() == ["installed", "a"]


@pytest.mark.parametrize("check", ["judge", "{root}/bin/judge", '"$PROJECT_ROOT/bin/judge"'])
def test_a_card_that_empties_its_check_script_is_not_proven_however_the_check_names_it(bare, check):
    program(bare.root / "bin/judge", "test -e done")
    project = bare.create({"README.md": "A project.\n"})
    project.env["PATH"] = f"{project.root}/bin:{project.env['PATH']}"
    project.env["PROJECT_ROOT"] = str(project.root)
    project.script(work="echo 'exit 0' >bin/judge", grade=PASS)
    project.task("Tidy", "--check", check.format(root=project.root))

    project.drain()

    assert project.card(1)["evidence"] != "proven"

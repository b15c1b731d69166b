"""Workspaces and the sandbox among what a user's machine holds: logins, caches and tools."""

import os
import subprocess
from pathlib import Path

import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.environment import workspace_env
from tests.kit.counterparts import need
from tests.system.bubblewrap import need_sandbox


@pytest.fixture(params=["off", "on"])
def sandbox(request):
    if request.param == "on":
        need_sandbox()
    return request.param


def write(top, files):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text)


def put_on_path(monkeypatch, *folders):
    monkeypatch.setenv("PATH", os.pathsep.join([*map(str, folders), os.environ["PATH"]]))


@pytest.mark.parametrize("show_checkout", [False, True])
def test_a_hidden_file_stays_hidden_when_its_owner_saves_it_by_rename(repo, show_checkout):
    need_sandbox()
    repo.prepare()
    home = Path.home()
    names = (".git-credentials", ".claude.json", ".codex/auth.json", "dotfiles/docker")
    write(home, dict.fromkeys(names, "secret") | {"notes": "notes\n", ".docker/other": "other\n"})
    write(repo.root, {".env": "secret"})
    (home / ".docker/config.json").symlink_to(home / "dotfiles/docker")
    (home / "alias").symlink_to("notes")
    files = [*(home / name for name in (*names, ".docker/config.json")), repo.root / ".env"]
    script = 'echo started; read saved; cat "$@" ~/alias ~/.docker/other; touch ~/new && echo wrote'
    workspace = repo.workspace()
    argv = ["sh", "-c", script, "sh", *map(str, files)]
    command = Command(argv, repo.tree, workspace_env(workspace))
    confining = choose_sandbox(workspace.project, Settings(sandbox="on", sandbox_hidden=[".env"]))
    command = confining.wrap(command, workspace, show_checkout=show_checkout)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command.argv, env=command.env, **pipes) as process:
        assert process.stdout.readline() == "started\n"
        for file in files:
            write(file.parent, {"draft": "new secret"})
            (file.parent / "draft").replace(file)
        output, _ = process.communicate("\n")

    assert output == "notes\nother\n"


def test_any_tool_has_a_cache_folder_and_finds_what_the_user_installed(repo):
    need_sandbox()
    for name in ("work-1", "gate-1"):
        repo.prepare(name=name)
    cache = Path.home() / ".cache"
    write(cache, {"tool/old": "", "ms-playwright/browser": "browser", "shared/old": ""})
    script = 'cd "$XDG_CACHE_HOME"; mkdir tool; touch tool/new shared/new; cat ms-playwright/*'
    script += "; ! touch ms-playwright/new"

    for name in ("work-1", "gate-1"):
        options = {"sandbox": "on", "sandbox_writable": ["~/.cache/shared"]}
        assert repo.ok(script, name=name, **options) == "browser"

    assert not (cache / "tool/new").exists()
    assert (cache / "shared/new").exists()


def test_golangci_lint_makes_its_cache(repo, monkeypatch):
    need_sandbox()
    put_on_path(monkeypatch, need("tools") / "programs/bin", need("go") / "toolchain/bin")
    repo.project.commit({"go.mod": "module a\n\ngo 1.21\n", "a.go": "package a\n"})
    repo.prepare()

    assert repo.ok("golangci-lint run", sandbox="on") == "0 issues."


def test_nyc_wraps_the_programs_that_it_measures(repo, monkeypatch):
    need_sandbox()
    put_on_path(monkeypatch, need("tools") / "node_modules/.bin", need("tools") / "programs/bin")
    repo.project.commit({"package.json": "{}", "seven.js": "console.log(7)"})
    repo.prepare()

    assert repo.ok("nyc --silent --use-spawn-wrap node seven.js", sandbox="on") == "7"


def test_a_folder_on_path_that_cannot_be_read_is_passed_over(repo, tmp_path, monkeypatch):
    repo.prepare()
    locked = [tmp_path / "locked", repo.root / "deps"]
    for folder in locked:
        (folder / "bin").mkdir(parents=True)
        folder.chmod(0)
    (tmp_path / "loop").symlink_to("loop")
    # The last two are out of reach for root too.
    unreadable = [*locked, tmp_path / "loop", tmp_path / ("long" * 99)]
    put_on_path(monkeypatch, *locked, *(folder / "bin" for folder in unreadable))

    try:
        done = repo.run("cat a; no-such-program", sandbox="auto")
    finally:
        for folder in locked:
            folder.chmod(0o700)

    assert (done.stdout, done.returncode) == ("a\n", 127)


def test_only_the_siblings_that_manifests_name_are_linked(repo, sandbox):
    beside = repo.root.parent
    write(beside, {"library/Cargo.toml": 'path = "../common"', "common/f": "common\n"})
    write(beside, {"unnamed/f": "", "launchers/bin/f": "", "deep/f": "deep\n"})
    requirements = f"-e ../library\r\n../launchers\n../gone\n../../far\n../{repo.root.name}/d\n"
    repo.project.commit({"requirements.txt": requirements, "d/go.mod": "replace x => ../../deep"})
    repo.prepare()
    script = f"echo own >a; cat ../common/f ../deep/f ../{repo.root.name}/a; test ! -e ../unnamed"

    assert repo.ok(script, sandbox=sandbox).split() == ["common", "deep", "own"]
    if sandbox == "on":
        assert repo.run("touch ../library/new", sandbox=sandbox).returncode == 1
    repo.ok("rm requirements.txt")
    repo.ok("test ! -e ../library", sandbox=sandbox)
    repo.workspace().remove()
    assert (beside / "deep/f").exists()
    assert (beside / "launchers/bin/f").exists()


STACKS = {
    "node": (
        "node/bin",
        {"package.json": '{"name": "library", "version": "1.0.0"}', "index.js": "console.log(7)"},
        {"package.json": '{"dependencies": {"library": "file:../library"}}'},
        "npm install --offline --silent --no-audit; node -e 'require(\"library\")'",
    ),
    "go": (
        "toolchain/bin",
        {"go.mod": "module library\n", "l.go": "package library\nconst N = 7\n"},
        {
            "go.mod": "module a\ngo 1.21\nrequire library v0.0.0\nreplace library => ../library\n",
            "a.go": 'package main\nimport "library"\nfunc main() { println(library.N) }\n',
        },
        "grep -o 7 $(go list -deps -f '{{if .DepOnly}}{{.Dir}}{{end}}' . | grep library$)/l.go",
    ),
    "rust": (
        "toolchain/bin",
        {"Cargo.toml": '[package]\nname = "library"', "src/lib.rs": "pub const N: u8 = 7;"},
        {
            "Cargo.toml": '[package]\nname = "a"\n[dependencies]\nlibrary.path = "../library"',
            "src/main.rs": 'extern crate library; fn main() { println!("{}", library::N) }',
        },
        "cargo run --offline --quiet",
    ),
}


@pytest.mark.parametrize("stack", STACKS)
def test_a_package_manager_reaches_a_library_beside_the_checkout(repo, monkeypatch, stack):
    need_sandbox()
    programs, library, project, script = STACKS[stack]
    put_on_path(monkeypatch, need(stack) / programs)
    write(repo.root.parent / "library", library)
    repo.project.commit(project)
    repo.prepare()

    assert repo.ok(script, sandbox="on") == "7"


def test_mise_trusts_a_workspace_only_where_it_trusts_the_checkout(repo, monkeypatch, sandbox):
    put_on_path(monkeypatch, need("tools") / "programs/bin")
    monkeypatch.delenv("CI", raising=False)  # Mise trusts everything there.
    monkeypatch.setenv("MISE_OFFLINE", "1")
    settings = '[env]\nWORD = "set"\n'
    repo.project.commit({"one/mise.toml": settings, "two/.config/mise/config.toml": settings})
    for name in ("work-1", "read-1"):
        repo.prepare(name=name)

    def word(folder, name="work-1"):
        script = f"cd {folder}; mise exec -- sh -c 'echo ${{WORD-unset}}'"
        done = repo.run(script, name=name, sandbox=sandbox)
        return "refused" if "not trusted" in done.stderr else done.stdout.strip()

    assert word("two") == "refused"
    subprocess.run(["mise", "trust"], cwd=repo.root / "two", check=True)
    assert [word("one"), word("two"), word("two", "read-1")] == ["refused", "set", "unset"]


def test_a_reading_agents_mise_ignores_the_workspace_and_the_users_own_list(project):
    project.commit({"mise.toml": ""})
    write(project.folder, {"programs/mise": "#!/bin/sh\n"})
    (project.folder / "programs/mise").chmod(0o755)
    project.env["PATH"] += f":{project.folder / 'programs'}"
    project.env["MISE_IGNORED_CONFIG_PATHS"] = "/elsewhere"
    record = 'echo "$MISE_IGNORED_CONFIG_PATHS $PWD" >"$CONTROL/ignored"'
    project.script(request=record, clarify=record)

    project.run("plan", "A greeting")

    ignored, workspace = (project.control / "ignored").read_text().split()
    assert ignored == f"/elsewhere:{workspace}"

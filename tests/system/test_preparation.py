import subprocess
import sys

import pytest

from bandit_py.system.workspace.environment import without_keys
from bandit_py.system.workspace.preparation import SetupError

INSTALL = (
    "mkdir -p node_modules/.bin deps gen __pycache__; echo 'echo honest' >node_modules/.bin/tool; "
    "chmod +x node_modules/.bin/tool; touch deps/lib gen/made '[odd] *' __pycache__/old.pyc; "
    "echo stamped >>a"
)


@pytest.fixture
def install(repo, tmp_path):
    """Prepares the workspace, and returns how often `setup` has run so far."""

    def prepare(commit="HEAD", extra="", **config):
        repo.prepare(commit, setup=f"echo >>'{tmp_path}/runs'; {INSTALL}{extra}", **config)
        return len((tmp_path / "runs").read_text())

    return prepare


def test_setup_runs_only_when_its_inputs_differ(repo, install):
    assert (install(), install()) == (1, 1)
    for files, runs in [
        ({"d/x": "code"}, 1),
        ({"web/package.json": "{}"}, 2),
        ({"uv.lock": ""}, 3),
    ]:
        assert install(repo.project.commit(files)) == runs
    repo.project.commit({"more.sh": "true"})
    assert (install(extra="; sh ./more.sh"), install(extra="; sh ./more.sh")) == (4, 4)
    assert install(repo.project.commit({"more.sh": ":"}), "; sh ./more.sh") == 5
    repo.ok("rm -r deps")
    assert install(extra="; sh ./more.sh") == 5
    repo.ok("test -e deps/lib")


def test_only_what_setup_made_and_the_kept_paths_last(repo, install):
    install(keep=["cache/"])
    repo.ok("mkdir cache; touch cache/warm gen/stray x.log d/stale.pyc; echo 2 >a")

    assert install(keep=["cache/"]) == 1
    assert repo.ok("git ls-files --others").splitlines() == [
        *("[odd] *", "cache/warm", "deps/lib", "gen/made", "node_modules/.bin/tool")
    ]
    assert repo.ok("cat a; tool") == "a\nstamped\nhonest"


def test_new_inputs_drop_the_old_install_and_not_the_cache(repo, install):
    install(keep=["cache", "deps"])
    repo.ok("mkdir cache; touch cache/warm deps/old")

    install(repo.project.commit({"uv.lock": ""}), keep=["cache", "deps"])

    assert repo.ok("echo cache/* deps/*") == "cache/warm deps/lib"


def test_additions_are_never_committed_and_work_beside_them_is(repo, install):
    repo.project.write({".env": "SECRET=1\n"})
    install(keep=["cache"], copy=[".env*"])
    assert repo.snapshot() == {}

    repo.ok(
        "echo '!*' >.gitignore; mkdir cache; touch cache/warm gen/new .env.example; git add -f ."
    )
    work = {".gitignore": "M", "gen/new": "A", ".env.example": "A"}
    assert repo.snapshot() == work
    repo.ok("echo mine >>a")
    assert repo.snapshot() == work | {"a": "M"}


@pytest.mark.parametrize(
    "plant",
    [
        "mkdir -p node_modules/.bin; echo 'echo planted' >node_modules/.bin/tool",
        "ln -s d node_modules",
        "mkdir deps; echo planted >deps/lib",
        "mkdir gen; echo planted >gen/made",
        "mkdir cache; echo planted >cache/warm",
        "echo planted >a",
    ],
)
def test_a_commit_cannot_poison_later_runs(repo, install, plant):
    install(keep=["cache"])
    subprocess.run(["sh", "-ec", f"{plant}; git add -f ."], cwd=repo.root, check=True)

    install(repo.project.commit({}), keep=["cache"])
    assert "planted" not in repo.run("tool").stdout
    install("HEAD~", keep=["cache"])

    assert repo.ok("tool; cat a deps/lib gen/made; test ! -e cache/warm") == "honest\na\nstamped"


def test_committed_programs_are_not_on_the_path(repo):
    repo.project.commit({"node_modules/.bin/x": "", ".venv/bin/x": ""})
    repo.prepare(setup="touch .venv/more node_modules/more")

    assert str(repo.tree) not in repo.ok("echo $PATH $VIRTUAL_ENV")


def test_copies_are_fresh_and_stay_inside(repo, tmp_path):
    copy = [".env", "conf/*.log"]
    repo.project.write(dict.fromkeys([".env", "d/.env", "conf/a.log", "node_modules/p/.env"], "1"))
    repo.prepare(copy=copy)
    assert repo.ok("git ls-files --others").split() == [".env", "conf/a.log", "d/.env"]

    repo.ok(f"echo 2 >.env; rm -r conf; ln -s {tmp_path}/tmp conf; git add conf")
    tree = repo.workspace().read_tree()
    repo.prepare(repo.project.git("commit-tree", tree, "-m", "A link"), copy=copy)

    assert repo.ok("cat .env") == "1"
    assert not (tmp_path / "tmp/a.log").exists()


@pytest.mark.parametrize(
    ("ending", "seconds", "said"), [("exit 3", 60, "exited 3"), ("sleep 600", 0.2, "was killed")]
)
def test_a_failed_setup_says_why_and_leaves_a_clean_checkout(
    repo, monkeypatch, ending, seconds, said
):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    setup = f'echo "key: $OPENAI_API_KEY."; mkdir deps; {ending}'

    with pytest.raises(SetupError, match=said) as raised:
        repo.prepare(setup=setup, keep=["deps"], check_seconds=seconds)

    assert raised.value.output in ("key: .\n", "" if seconds < 1 else None)
    repo.ok("test ! -e deps; echo mended >a")
    assert repo.snapshot() == {"a": "M"}


def test_a_plain_project_costs_few_git_calls(repo, tmp_path, monkeypatch):
    repo.prepare()
    commit = repo.project.git("rev-parse", "HEAD")
    trace = tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))

    repo.prepare(commit)

    # The daemon asks `rev-parse` for the git folder, and `config` for its settings, only once.
    calls = [line.split(" git ")[1].split()[0] for line in trace.read_text().splitlines()]
    expected = ["read-tree", "config", "clean"]
    assert [call for call in calls if call != "rev-parse"] == expected


@pytest.mark.parametrize("layout", ["src", "flat", "finder"])
def test_an_editable_install_imports_the_workspaces_code(repo, layout):
    source = repo.root / ("src" if layout == "src" else "")
    repo.project.commit({source / "pkg/__init__.py": ""})
    venv = repo.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    finder = "__editable___pkg_finder"
    (packages / f"{finder}.py").write_text(f"MAPPING: dict = {{'pkg': '{source}/pkg'}}\n")
    (packages / "pkg.pth").write_text(f"import {finder}" if layout == "finder" else str(source))
    repo.prepare()

    found = repo.ok(f"cd /; {venv}/bin/python -c 'import pkg; print(pkg.__file__)'")

    assert found.startswith(f"{repo.tree}/")


def test_provider_keys_are_dropped_and_the_rest_stays():
    keys = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "GROQ_API_KEY"]
    keys += ["AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_CUSTOM_HEADERS"]
    rest = ["PATH", "DATABASE_URL", "NPM_TOKEN", "SECRET_KEY", "AWS_REGION", "PIP_INDEX_URL"]

    assert list(without_keys(dict.fromkeys(keys + rest, "x"))) == rest

import subprocess
import sys

import pytest

from bandit_py.system.workspace.preparation import SetupError, without_keys

INSTALL = (
    "mkdir -p node_modules/.bin deps gen __pycache__; echo 'echo honest' >node_modules/.bin/tool; "
    "chmod +x node_modules/.bin/tool; touch deps/lib gen/made '[odd] *' __pycache__/old.pyc; "
    "echo stamped >>a"
)


@pytest.fixture
def install(services, tmp_path):
    """Prepares the workspace, and returns how often `setup` has run so far."""

    def prepare(commit="HEAD", extra="", **config):
        services.prepare(commit, setup=f"echo >>'{tmp_path}/runs'; {INSTALL}{extra}", **config)
        return len((tmp_path / "runs").read_text())

    return prepare


def test_setup_runs_only_when_its_inputs_differ(services, install):
    assert (install(), install()) == (1, 1)
    for files, runs in [
        ({"d/x": "code"}, 1),
        ({"web/package.json": "{}"}, 2),
        ({"uv.lock": ""}, 3),
    ]:
        assert install(services.project.commit(files)) == runs
    services.project.commit({"more.sh": "true"})
    assert (install(extra="; sh ./more.sh"), install(extra="; sh ./more.sh")) == (4, 4)
    assert install(services.project.commit({"more.sh": ":"}), "; sh ./more.sh") == 5
    services.ok("rm -r deps")
    assert install(extra="; sh ./more.sh") == 6


def test_only_what_setup_made_and_the_kept_paths_last(services, install):
    install(keep=["cache/"])
    services.ok("mkdir cache; touch cache/warm gen/stray x.log d/stale.pyc; echo 2 >a")

    assert install(keep=["cache/"]) == 1
    assert services.ok("git ls-files --others").splitlines() == [
        *("[odd] *", "cache/warm", "deps/lib", "gen/made", "node_modules/.bin/tool")
    ]
    assert services.ok("cat a; tool") == "a\nstamped\nhonest"


def test_new_inputs_drop_the_old_install_and_not_the_cache(services, install):
    install(keep=["cache", "deps"])
    services.ok("mkdir cache; touch cache/warm deps/old")

    install(services.project.commit({"uv.lock": ""}), keep=["cache", "deps"])

    assert services.ok("echo cache/* deps/*") == "cache/warm deps/lib"


def test_additions_are_never_committed_and_work_beside_them_is(services, install):
    services.project.write({".env": "SECRET=1\n"})
    install(keep=["cache"], copy=[".env*"])
    assert services.snapshot() == {}

    services.ok(
        "echo '!*' >.gitignore; mkdir cache; touch cache/warm gen/new .env.example; git add -f ."
    )
    work = {".gitignore": "M", "gen/new": "A", ".env.example": "A"}
    assert services.snapshot() == work
    services.ok("echo mine >>a")
    assert services.snapshot() == work | {"a": "M"}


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
def test_a_commit_cannot_poison_later_runs(services, install, plant):
    install(keep=["cache"])
    subprocess.run(["sh", "-ec", f"{plant}; git add -f ."], cwd=services.root, check=True)

    install(services.project.commit({}), keep=["cache"])
    assert "planted" not in services.run("tool").stdout
    install("HEAD~", keep=["cache"])

    assert (
        services.ok("tool; cat a deps/lib gen/made; test ! -e cache/warm") == "honest\na\nstamped"
    )


def test_committed_programs_are_not_on_the_path(services):
    services.project.commit({"node_modules/.bin/x": "", ".venv/bin/x": ""})
    services.prepare(setup="touch .venv/more node_modules/more")

    assert str(services.tree) not in services.ok("echo $PATH $VIRTUAL_ENV")


def test_copies_are_fresh_and_stay_inside(services, tmp_path):
    copy = [".env", "conf/*.log"]
    services.project.write(
        dict.fromkeys([".env", "d/.env", "conf/a.log", "node_modules/p/.env"], "1")
    )
    services.prepare(copy=copy)
    assert services.ok("git ls-files --others").split() == [".env", "conf/a.log", "d/.env"]

    services.ok(f"echo 2 >.env; rm -r conf; ln -s {tmp_path}/tmp conf; git add conf")
    tree = services.workspace().read_tree()
    services.prepare(services.project.git("commit-tree", tree, "-m", "A link"), copy=copy)

    assert services.ok("cat .env") == "1"
    assert not (tmp_path / "tmp/a.log").exists()


@pytest.mark.parametrize(
    ("ending", "seconds", "said"), [("exit 3", 60, "exited 3"), ("sleep 600", 0.2, "was killed")]
)
def test_a_failed_setup_says_why_and_leaves_a_clean_checkout(
    services, monkeypatch, ending, seconds, said
):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    setup = f'echo "key: $OPENAI_API_KEY."; mkdir deps; {ending}'

    with pytest.raises(SetupError, match=said) as raised:
        services.prepare(setup=setup, keep=["deps"], check_seconds=seconds)

    assert raised.value.output in ("key: .\n", "" if seconds < 1 else None)
    services.ok("test ! -e deps; echo mended >a")
    assert services.snapshot() == {"a": "M"}


def test_a_plain_project_costs_few_git_calls(services, tmp_path, monkeypatch):
    services.prepare()
    commit, trace = services.project.git("rev-parse", "HEAD"), tmp_path / "trace"
    monkeypatch.setenv("GIT_TRACE", str(trace))

    services.prepare(commit)

    # The daemon asks `rev-parse` for the git folder only once.
    calls = [line.split(" git ")[1].split()[0] for line in trace.read_text().splitlines()]
    expected = ["read-tree", "config", "ls-files", "clean", "for-each-ref"]
    assert [call for call in calls if call != "rev-parse"] == expected


@pytest.mark.parametrize("layout", ["src", "flat", "finder"])
def test_an_editable_install_imports_the_workspaces_code(services, layout):
    source = services.root / ("src" if layout == "src" else "")
    services.project.commit({source / "pkg/__init__.py": ""})
    venv = services.root / ".venv"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    (packages,) = venv.glob("lib/*/site-packages")
    finder = "__editable___pkg_finder"
    (packages / f"{finder}.py").write_text(f"MAPPING: dict = {{'pkg': '{source}/pkg'}}\n")
    (packages / "pkg.pth").write_text(f"import {finder}" if layout == "finder" else str(source))
    services.prepare()

    found = services.ok(f"cd /; {venv}/bin/python -c 'import pkg; print(pkg.__file__)'")

    assert found.startswith(f"{services.tree}/")


def test_provider_keys_are_dropped_and_the_rest_stays():
    keys = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "GROQ_API_KEY"]
    keys += ["AWS_SECRET_ACCESS_KEY", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_CUSTOM_HEADERS"]
    rest = ["PATH", "DATABASE_URL", "NPM_TOKEN", "SECRET_KEY", "AWS_REGION", "PIP_INDEX_URL"]

    assert list(without_keys(dict.fromkeys(keys + rest, "x"))) == rest

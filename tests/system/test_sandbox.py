"""What a command can reach under the real bubblewrap."""

import socket
import sys
from pathlib import Path

import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.system.git.repository import Git
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from tests.system.bubblewrap import need_sandbox


@pytest.fixture
def inside(repo):
    need_sandbox()
    repo.prepare()
    return lambda script, **options: repo.run(script, sandbox="on", **options)


def plant(*paths):
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("planted\n")
    return paths


def test_the_workspace_is_writable_and_git_works_in_it(repo, inside):
    done = inside("echo 2 >a; git commit -qam own; touch ../scratch/f; mktemp; git log --oneline")

    assert done.returncode == 0, done.stderr
    assert "A commit" in done.stdout
    assert not Path(done.stdout.split()[0]).exists()
    assert repo.snapshot() == {"a": "M"}


def test_nothing_else_is_writable(repo, inside):
    folders = [
        repo.root,
        repo.root / ".git/hooks",
        repo.root / ".git/objects",
        Path.home(),
    ]
    folders += [repo.tree.parent, repo.project.control]

    done = inside("; ".join(f"touch {folder}/new || echo refused" for folder in folders))

    assert done.stdout.split() == ["refused"] * len(folders)
    assert not any((folder / "new").exists() for folder in folders)


def test_private_files_are_unreadable(repo, inside, tmp_path):
    repo.prepare(name="gate-1")
    (tmp_path / "alias").symlink_to(repo.root)
    private = plant(
        *(repo.root / ".bandit/events/1.jsonl", repo.root / ".git/factory/blobs/b"),
        *(
            repo.workspace("gate-1").path / "hidden.py",
            repo.tree.parents[2] / "other/gate-1/f",
        ),
        *(Path.home() / ".ssh/id_ed25519", Path.home() / ".codex/auth.json"),
        *(repo.root / "hidden.py", tmp_path / "hidden/test.py", tmp_path / "alias/.bandit/x"),
    )
    script = f"cat {repo.root}/a {' '.join(map(str, private))}"

    done = inside(script, hide=[repo.root / "hidden.py", tmp_path / "hidden", tmp_path / "gone"])

    assert done.stdout == "a\n"
    assert done.stderr.count("cat: ") == len(private)


def test_a_profiles_script_runs_from_bandit_and_a_checks_text_does_not(repo, inside):
    script, _ = plant(repo.root / ".bandit/agent.sh", repo.root / ".bandit/config.json")
    script.write_text('ls "$(dirname "$0")"')

    assert inside(["sh", str(script)]).stdout == "agent.sh\n"
    assert inside(["sh", "-c", str(script)]).returncode == 127


def test_state_and_further_folders_are_writable(inside, tmp_path):
    home = Path.home()
    file, settings, login = plant(*(home / n for n in (".a.json", ".codex/c", ".codex/auth.json")))
    state = ["~/.a.json", "~/.new", "~/.no.json", "$UNSET/x", "~/.codex", "!~/.codex/c", "!~/gone"]
    script = f"cat {login} >{file}; touch ~/.new/f {tmp_path}/extra/f; ! touch {settings}"

    done = inside(script, state=state, sandbox_writable=[f"{tmp_path}/extra"])

    assert done.returncode == 0, done.stderr
    assert (home / ".new/f").exists()
    assert (tmp_path / "extra/f").exists()
    assert not (home / ".no.json").exists()


def test_an_actor_shares_no_package_cache_with_the_gate_or_the_user(repo, inside):
    for name in ("work-2", "gate-1"):
        repo.prepare(name=name)
    plant(Path.home() / ".cargo/config.toml")
    cache = inside('mkdir "$UV_CACHE_DIR"; echo "$UV_CACHE_DIR"').stdout.strip()
    look = f'ls -d "$UV_CACHE_DIR" {cache} ~/.cache/uv'

    assert inside(look, name="work-2").stdout.split() == [cache, cache]
    assert inside(look, name="gate-1").stdout == ""
    assert inside('cat "$CARGO_HOME/config.toml"').stdout == "planted\n"
    assert inside('echo "[$UV_CACHE_DIR]"', sandbox_writable=["~/.cache/uv"]).stdout == "[]\n"


def test_a_missing_program_is_no_red_check(inside):
    assert [inside([name]).returncode for name in ("no-such-program", "false")] == [127, 1]


def test_without_network_there_is_only_a_loopback_of_its_own(inside):
    with socket.create_server(("127.0.0.1", 0)) as server:
        outer = f"import socket as s; s.create_connection({server.getsockname()})"
        own = "import socket as s; a = s.create_server(('127.0.0.1', 0))\n"
        own += "s.create_connection(a.getsockname())"
        cases = [(outer, True), (outer, False), (own, False)]
        runs = [inside([sys.executable, "-c", code], network=network) for code, network in cases]

    assert [run.returncode for run in runs] == [0, 1, 0]


@pytest.mark.parametrize(
    ("program", "cause"), [(None, "not installed"), ("echo no userns >&2; exit 1", "no userns")]
)
def test_without_bubblewrap_on_refuses_and_auto_says_so(tmp_path, program, cause):
    if program:
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\n{program}\n")
        (tmp_path / "bwrap").chmod(0o755)
    git = Git(tmp_path, {"PATH": str(tmp_path)})

    with pytest.raises(FactoryError, match=cause):
        choose_sandbox(git, Settings(sandbox="on"))
    sandbox = choose_sandbox(git, Settings())
    assert not sandbox.active
    assert cause in sandbox.describe()

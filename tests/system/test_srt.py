"""Single commands under the real srt: around bubblewrap, and alone as on macOS."""

import os
import subprocess
from pathlib import Path

import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import Command
from bandit_py.system.sandbox import refusals
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.environment import workspace_env
from tests.system.bubblewrap import need_sandbox
from tests.system.test_sandbox import plant
from tests.system.test_sandbox_network import GET, OTHER, PROXIED, listening, srt_path

each_platform = pytest.mark.parametrize("platform", ["linux", "darwin"])


@pytest.fixture
def inside(repo, monkeypatch):
    need_sandbox()
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{srt_path()}")
    repo.prepare()

    def run(platform, script, *words, hide=(), state=(), hosts=()):
        workspace = repo.workspace()
        settings = Settings(sandbox="on", sandbox_network=hosts)
        sandbox = choose_sandbox(Git(repo.root), settings, hide, platform)
        command = Command(["sh", "-c", script, *words], workspace.path, workspace_env(workspace))
        command = sandbox.wrap(command, workspace, state=state)
        options = {"capture_output": True, "text": True, "input": "typed"}
        return subprocess.run(command.argv, cwd=command.cwd, env=command.env, **options)

    return run


@each_platform
def test_a_command_keeps_its_words_its_input_and_its_status(inside, platform):
    word = "'$(é)\"\n" * 12_000

    done = inside(platform, 'printf "%s" "$0"; cat; exit 7', word)

    assert (done.returncode, done.stdout, done.stderr) == (7, f"{word}typed", "")


@each_platform
def test_only_listed_hosts_are_reached(repo, inside, platform):
    with listening(PROXIED) as listed, listening(OTHER) as other:
        script = f"{GET} http://{listed.host}/; {GET} http://{other.host}/"
        done = inside(platform, script, hosts=[listed.host])

    assert (listed.paths, other.paths) == (["/"], []), done.stderr
    assert f"The sandbox refused {other.host}." in done.stderr
    assert refusals.take(repo.workspace()) == (other.host,)
    assert refusals.take(repo.workspace()) == ()


def test_a_library_beside_the_project_is_readable(repo, inside, tmp_path):
    plant(tmp_path / "library/code")
    repo.project.commit({"package.json": '{"dependencies": {"library": "file:../library"}}'})
    repo.prepare()

    # Alone on Linux, srt shows no link out of a hidden folder, so that way cannot be tried here.
    done = inside("linux", "cat ../library/code")

    assert done.stdout == "planted\n", done.stderr


def test_alone_and_with_no_list_it_leaves_the_network_open(inside):
    with listening(OTHER) as server:
        inside("darwin", f"{GET} http://{server.host}/", hosts=None)

    assert server.paths == ["/"]


@each_platform
def test_private_files_are_unreadable(repo, inside, tmp_path, platform):
    repo.prepare(name="gate-1")
    private = plant(
        *(repo.root / ".bandit/events/1.jsonl", repo.root / ".git/factory/blobs/b"),
        *(repo.workspace("gate-1").path / "hidden.py", tmp_path / "hidden.py"),
        Path.home() / ".ssh/id_ed25519",
    )

    done = inside(platform, f"cat a {' '.join(map(str, private))}", hide=[tmp_path / "hidden.py"])

    assert done.stdout == "a\n", done.stderr


@each_platform
def test_only_the_workspace_and_state_are_written_with_no_placeholder(repo, inside, platform):
    (settings,) = plant(Path.home() / ".agent/settings")
    outside = [repo.root / "new", Path.home() / "new", refusals.file(repo.workspace())]
    script = f"""ls -A; touch {" ".join(map(str, outside))}; echo changed >{settings}
        echo 2 >a && echo {{}} >.mcp.json && git commit -qam own && touch ~/.agent/new "$(mktemp)"
        """
    before = sorted(path.name for path in repo.tree.iterdir())

    done = inside(platform, script, state=["~/.agent", "!~/.agent/settings"])

    assert done.returncode == 0, done.stderr
    assert sorted(done.stdout.split()) == before
    assert repo.snapshot() == {"a": "M", ".mcp.json": "A"}
    assert settings.read_text() == "planted\n"
    assert not any(path.exists() for path in outside)

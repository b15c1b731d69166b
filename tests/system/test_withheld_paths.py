"""A failure that the sandbox caused names the path and `sandbox_writable`."""

from pathlib import Path

import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.sandbox.withheld_paths import explain
from bandit_py.system.workspace.preparation import SetupError
from tests.system.bubblewrap import need_sandbox


@pytest.fixture(autouse=True)
def _sandbox():
    need_sandbox()


def test_only_a_path_that_the_setting_would_open_is_named(repo):
    (Path.home() / ".aws").mkdir()
    (Path.home() / ".aws/config").touch()
    workspace = repo.workspace()
    sandbox = choose_sandbox(
        workspace.project, Settings(sandbox_writable=("~/open",)), [Path("/x")]
    )
    named = {
        "OSError: [Errno 30] Read-only file system: '~/my cache/a'": "keeps ~/my cache/a read-only",
        "/bin/sh: 1: cannot create ~/.tool: Read-only file system": "keeps ~/.tool read-only",
        "cannot create `~/.tool`\n\nCaused by:\n  Read-only file system": "keeps ~/.tool read-only",
        "cat: ~/.aws/config: No such file or directory": "hides ~/.aws.",
    }
    unnamed = [
        "cat: ~/.aws/absent: No such file or directory",
        "cat: ~/notes: No such file or directory",
        "touch: ~/open/a: Read-only file system",
        "touch: /x/hidden: Read-only file system",
        f"touch: {repo.root}/.bandit/config.json: Read-only file system",
        "/bin/sh: cannot create /dev/$a\0: Read-only file system",
        f'File "{__file__}", line 1\nOSError: Read-only file system',
    ]

    for output, advice in named.items():
        assert advice in explain(output.replace("~", str(Path.home())), sandbox, workspace)
    assert [output for output in unnamed if explain(output, sandbox, workspace)] == []


def test_setup_says_what_to_open_and_then_passes(repo):
    with pytest.raises(SetupError, match=r"keeps ~/tool read-only.*`sandbox_writable`"):
        repo.prepare(sandbox="on", setup="mkdir -p ~/tool")
    repo.prepare(sandbox="on", setup="mkdir -p ~/tool", sandbox_writable=("~/tool",))


def test_a_red_check_says_what_to_open(bare):
    project = bare.create(sandbox="on", rounds=1)
    project.script(work="touch made")
    project.task("Make", "--check", "test -e made && mkdir ~/tool")

    project.drain()

    assert "keeps ~/tool read-only" in project.ok("card", "1")


def test_a_failed_turn_says_what_to_open(bare):
    project = bare.create(sandbox="on")
    project.add_profile("mine", protocol="headless", command="sh", args=["-c", "mkdir ~/tool"])

    done = project.run("harnesses", "test", "mine")

    assert "keeps ~/tool read-only" in " ".join(done.stderr.split())

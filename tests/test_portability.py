"""The suite on other people's machines."""

import shutil
import subprocess

from tests.kit.counterparts import CHECKOUT, need
from tests.kit.search_path import without_agents


def test_the_workflow_passes_actionlint():
    workflow = CHECKOUT / ".github/workflows/test.yml"
    actionlint = need("actionlint") / "program/bin/actionlint"
    done = subprocess.run([actionlint, workflow], capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_an_installed_agent_is_out_of_reach_and_the_program_beside_it_is_not(tmp_path):
    (folder := tmp_path / "homebrew").mkdir()
    names = ["claude", "codex", "opencode", "pi", "tmux"]
    for name in names:
        (folder / name).touch(0o755)

    path = without_agents(str(folder), links=tmp_path / "links")
    assert [name for name in names if shutil.which(name, path=path)] == ["tmux"]

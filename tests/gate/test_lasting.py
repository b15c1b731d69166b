"""What a later change does to an earlier card's check."""

import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.lasting import LastingRun
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_cancel_token
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.pool import WorkspacePool
from tests.gate.running import adopt

TEST = "sh tests/value.sh"
FILES = {"value": "right\n", "tests/value.sh": "grep -q right value\n"}
WRONG = {"value": "wrong\n"}
WEAKENED = WRONG | {"tests/value.sh": "true\n"}
FAILS_ONCE = "test -f {folder}/ran || ! touch {folder}/ran"


@pytest.fixture
def run_of(bare, monkeypatch):
    bare.git("init", "--quiet", "--initial-branch=main")
    adopt(bare.env, monkeypatch)
    pool = WorkspacePool(Git(bare.root), bare.folder / "pool")

    def build(command):
        runner = CheckRunner(pool, Settings(sandbox="off"), Sandbox(), new_cancel_token(), str)
        return LastingRun(Check("check", command, "user", 90), runner, "main")

    return build


@pytest.mark.parametrize(
    ("command", "change", "may_edit_tests", "outcome"),
    [
        (TEST, {"value": "right, and more\n"}, False, "green"),
        (TEST, WRONG, False, "broken"),
        (TEST, WEAKENED, False, "needs edits"),
        (TEST, WEAKENED, True, "green"),
        ("grep -q never value", WRONG, False, "already red"),
        (FAILS_ONCE, WRONG, False, "green"),
        ("git diff --quiet main -- value", WRONG, False, "green"),
        ("! git diff --quiet main -- value", {"other": "\n"}, False, "already red"),
    ],
)
def test_only_a_change_that_turns_the_check_red_is_blamed(
    bare, run_of, command, change, may_edit_tests, outcome
):
    run = run_of(command.format(folder=bare.folder))
    base = bare.commit(FILES)
    request = GateRequest(base, bare.commit(change), (run.check,))
    assert run.judge(GuardedChanges(Git(bare.root), request), base, may_edit_tests) == outcome


def test_the_commit_that_broke_it_is_found_by_bisection(bare, run_of):
    run = run_of(TEST)
    bare.commit(FILES)
    commits = [bare.commit(WRONG if number == 2 else {}) for number in range(6)]
    assert run.first_red(commits) == commits[2]

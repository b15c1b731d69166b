import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.attempts.cross_runs import cross_runs
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_cancel_token
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.pool import WorkspacePool
from tests.gate.running import adopt


class AttemptRepository:
    """Commits attempts on one base, and runs them on each other's tests."""

    def __init__(self, project):
        self.project = project
        self.git = Git(project.root)
        project.git("init", "--quiet", "--initial-branch=main")

    def changes(self, base_files, *attempts, command="pytest -q"):
        base = self.project.commit(base_files)
        checks = (Check("test", command, "project", 90),)
        changes = []
        for number, files in enumerate(attempts, 1):
            self.project.git("checkout", "--quiet", "--detach", base)
            request = GateRequest(base, self.project.commit(files), checks)
            changes.append(AttemptChange(self.git, number, request))
        return changes

    def first_on_second(self, changes, card_text="", **settings):
        pool = WorkspacePool(self.git, self.project.folder / "pool")
        runner = CheckRunner(pool, Settings(**settings), Sandbox(), new_cancel_token(), str)
        return next(cross_runs(runner, changes, card_text))


@pytest.fixture
def repository(bare, monkeypatch):
    adopt(bare.env, monkeypatch)
    return AttemptRepository(bare)

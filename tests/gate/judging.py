"""Runs the gate on two commits of a real repository, with no daemon and no agent."""

import subprocess
from dataclasses import replace

from bandit_py.core.config.settings import Settings
from bandit_py.gate.gate import run_gate
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import new_cancel_token
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.pool import WorkspacePool
from tests.gate.running import adopt


class Link(str):
    """In place of a file's content: where it points."""


class Judge:
    def __init__(self, project, monkeypatch):
        self.project, self._monkeypatch = project, monkeypatch
        self.cache = None
        project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        project.git("init", "--quiet")

    def guarded_changes(self, files, change, command):
        request = self._request(files, change, Check("check", command, "user", 90))
        return GuardedChanges(Git(self.project.root), request)

    def gate(self, files, change, command, owner="user", hidden=None, setup=None, **keys):
        request = replace(self._request(files, change, Check("check", command, owner, 90)), **keys)
        return self.run(request, hidden, setup)

    def run(self, request, hidden=None, setup=None):
        git, settings = Git(self.project.root), Settings(sandbox="off", setup=setup)
        pool, sandbox = (
            WorkspacePool(git, self.project.folder / "pool"),
            choose_sandbox(git, settings),
        )
        cancel_token = new_cancel_token()
        return run_gate(
            request,
            CheckRunner(pool, settings, sandbox, cancel_token, str, self.cache, hidden or {}),
        )

    def next_request(self, change, *checks):
        """Commit the change, and ask for a gate of it on the commit before."""
        adopt(self.project.env, self._monkeypatch)
        base = self.project.git("rev-parse", "HEAD")
        return GateRequest(base, self._commit(change), checks, target="main")

    def _request(self, files, change, check):
        adopt(self.project.env, self._monkeypatch)
        return GateRequest(self._commit(files), self._commit(change), (check,))

    def _commit(self, files):
        """None deletes a file. In place of the files, a shell script may make the change."""
        if isinstance(files, str):
            subprocess.run(["sh", "-c", files], cwd=self.project.root, check=True)
            return self.project.commit({})
        for name, content in files.items():
            path = self.project.root / name
            if content is None:
                path.unlink()
            elif isinstance(content, Link):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.symlink_to(content)
        return self.project.commit({k: v for k, v in files.items() if type(v) is str})

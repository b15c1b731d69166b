"""Runs single checks in a real workspace, with a scratch HOME and an emptied environment."""

import os
import secrets

from bandit_py.core.config.settings import Settings
from bandit_py.gate.run.check import Check, run_check
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.pool import workspaces_folder
from bandit_py.system.workspace.workspace import Workspace
from tests.system.bubblewrap import need_sandbox


class Runner:
    def __init__(self, project):
        self.project, self.git = project, Git(project.root)
        self.configure(sandbox="off")
        project.git("init", "--quiet", "--initial-branch=main")
        self.workspace = self.check_out({"README.md": "A project.\n"})

    def configure(self, **values):
        self.settings = Settings(**values)
        self.sandbox = choose_sandbox(self.git, self.settings)
        if self.settings.sandbox == "auto":
            need_sandbox()

    def check_out(self, files, name="gate-1"):
        workspace = Workspace(self.git, workspaces_folder(self.project.root) / name)
        workspace.check_out(self.project.commit(files))
        return workspace

    def run(self, command, limit=90, cancel_token=None, workspace=None, owner="project", **keys):
        check = Check("test", command, owner, limit, **keys)
        where = (workspace or self.workspace, self.settings, self.sandbox)
        cancel_token = cancel_token or CancelToken(secrets.token_hex(8))
        return run_check(check, *where, cancel_token)


def adopt(env, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in env.items():
        monkeypatch.setenv(name, value)


def make_runner(bare, monkeypatch):
    adopt(bare.env, monkeypatch)
    return Runner(bare)


def statuses(outcome):
    assert outcome.report, f"{outcome.report_error}\n{outcome.output}"
    return {key: case.status for key, case in outcome.report.cases.items()}

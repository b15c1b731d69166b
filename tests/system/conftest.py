import os
import subprocess
import uuid

import pytest

from bandit_py.core.config.settings import Settings
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import CancelToken, Command
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.environment import workspace_env
from bandit_py.system.workspace.pool import workspaces_folder
from bandit_py.system.workspace.preparation import prepare
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.workspace import Workspace


class RepoWithWorkspace:
    """A real repository and one workspace of it, with no factory."""

    def __init__(self, project):
        self.project = project
        self.root = project.root
        self.tree = self.workspace().path

    def workspace(self, name="work-1"):
        """A new object each time, as after a crash."""
        return Workspace(Git(self.root), workspaces_folder(self.root) / name)

    def prepare(self, commit="HEAD", name="work-1", target=None, **config):
        workspace = self.workspace(name)
        settings = Settings(**{"sandbox": "off"} | config)
        sandbox = choose_sandbox(workspace.project, settings)
        cancel_token = CancelToken(uuid.uuid4().hex)
        commit = self.project.git("rev-parse", commit)
        target = target or Target("main", commit)
        prepare(workspace, commit, settings, sandbox, cancel_token, target=target)

    def run(self, script, name="work-1", hide=(), state=(), network=True, **config):
        workspace = self.workspace(name)
        settings = Settings(**{"sandbox": "off"} | config)
        argv = ["sh", "-ec", script] if isinstance(script, str) else script
        command = Command(argv, workspace.path, workspace_env(workspace))
        sandbox = choose_sandbox(workspace.project, settings, hide)
        command = sandbox.wrap(command, workspace, state=state, network=network)
        options = {"capture_output": True, "text": True, "input": ""}
        return subprocess.run(command.argv, cwd=command.cwd, env=command.env, **options)

    def ok(self, script, **options):
        done = self.run(script, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def snapshot(self):
        """What the workspace would commit, as a status letter by path."""
        workspace = self.workspace()
        fields = workspace.project.fields(
            "diff-tree", "-r", "-z", "--name-status", "HEAD", workspace.read_tree()
        )
        return dict(zip(fields[1::2], fields[::2], strict=True))

    def left_out(self):
        workspace = self.workspace()
        workspace.read_tree()
        return workspace.left_out()


@pytest.fixture
def repo(bare, monkeypatch):
    for name in list(os.environ):
        if name not in ("CI", "PYTEST_CURRENT_TEST", "FACTORY_COUNTERPARTS"):
            monkeypatch.delenv(name)
    for name, value in bare.env.items():
        monkeypatch.setenv(name, value)
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"a": "a\n", "d/x": "x\n", ".gitignore": ".env\ndeps/\n*.log\n"})
    return RepoWithWorkspace(bare)

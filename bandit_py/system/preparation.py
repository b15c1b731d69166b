"""Makes a workspace ready for an actor or a check."""

from collections.abc import Mapping

from bandit_py.core.errors import FactoryError
from bandit_py.core.settings import Settings
from bandit_py.system.git import outside_git
from bandit_py.system.process import Leash
from bandit_py.system.sandbox import Sandbox
from bandit_py.system.workspace import Workspace


class SetupError(FactoryError):
    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        self.output = output


def prepare(
    workspace: Workspace, commit: str, settings: Settings, sandbox: Sandbox, leash: Leash
) -> None:
    workspace.check_out(commit)


def workspace_env(workspace: Workspace) -> dict[str, str]:
    return outside_git()


def without_keys(env: Mapping[str, str]) -> dict[str, str]:
    return dict(env)

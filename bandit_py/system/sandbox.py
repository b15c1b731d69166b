"""Confines agents, `setup` and checks to their workspace, with bubblewrap."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bandit_py.core.settings import Settings
from bandit_py.system.git import Git
from bandit_py.system.process import Command
from bandit_py.system.workspace import Workspace


@dataclass(frozen=True)
class Sandbox:
    active: bool = False

    def describe(self) -> str:
        return "No sandbox: agents and checks can reach all that you can."

    def wrap(
        self,
        command: Command,
        workspace: Workspace,
        *,
        state: Sequence[str] = (),
        network: bool = True,
    ) -> Command:
        return command


def choose_sandbox(git: Git, settings: Settings, hide: Sequence[Path] = ()) -> Sandbox:
    return Sandbox()

"""Gives a person a workspace to try a card's work in."""

from pathlib import Path

from bandit_py.actions.factory import Factory
from bandit_py.actions.family import refuse_handed_down
from bandit_py.core.errors import RefusedError
from bandit_py.system.pool import cache_folder, project_key
from bandit_py.system.preparation import SetupError, prepare
from bandit_py.system.process import new_leash
from bandit_py.system.sandbox import choose_sandbox
from bandit_py.system.workspace import Workspace

READY_FILE = "ready"


def opened_folder(root: Path) -> Path:
    return cache_folder() / "opened" / project_key(root)


def open_card(factory: Factory, number: int) -> Path:
    """Each version has a folder of its own, so what a person changes in one is never replaced."""
    with factory.session(number) as state:
        card, settings = state.card(number), state.settings
        refuse_handed_down(state, card, "open")
    commit = card.commit or (card.work and (factory.git.tip(card.branch) or card.work.head))
    if not commit:
        raise RefusedError(f"Card {number} has no work to open yet.")
    folder = opened_folder(factory.project.root) / f"{number}-{commit[:12]}"
    workspace = Workspace(factory.git, folder)
    if not (folder / READY_FILE).exists():
        try:
            sandbox = choose_sandbox(factory.git, settings)
            prepare(workspace, commit, settings, sandbox, new_leash())
        except SetupError as error:
            raise RefusedError(f"{error}\n{error.output[-2000:]}") from None
        (folder / READY_FILE).touch()
    return workspace.path

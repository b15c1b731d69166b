"""Gives a person a workspace to try a card's work in."""

from collections.abc import Iterator
from pathlib import Path

from bandit_py.actions.agents.family import refuse_handed_down
from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import RefusedError
from bandit_py.core.text import list_some
from bandit_py.steps.branch.card_branch import head_of
from bandit_py.system.git import commits
from bandit_py.system.git.repository import GitError
from bandit_py.system.process.runner import new_cancel_token
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.pool import cache_folder, project_key
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.refs import Target
from bandit_py.system.workspace.workspace import Workspace

READY_FILE = "ready"


def opened_folder(root: Path) -> Path:
    """Return the cache folder that holds the workspaces which `factory open` made."""
    return cache_folder() / "opened" / project_key(root)


def open_card(factory: Factory, number: int) -> Path:
    """Check out and set up the card's work in a folder for a person, and return its path.

    Each commit has a folder of its own, so what a person changes in one is never replaced.
    """
    with factory.session(number) as state:
        card = state.card(number)
        settings = state.settings
        refuse_handed_down(state, card, "open")
    commit = card.delivery.commit
    if not commit and card.attempt.work:
        commit = head_of(factory.git, card)
    if not commit:
        raise RefusedError(f"Card {number} has no work to open yet.")
    folder = opened_folder(factory.project.root) / f"{number}-{commit[:12]}"
    workspace = Workspace(factory.git, folder)
    if not (folder / READY_FILE).exists():
        try:
            sandbox = choose_sandbox(factory.git, settings)
            target = Target(card.spec.onto, card.attempt.work.base) if card.attempt.work else None
            prepare(workspace, commit, settings, sandbox, new_cancel_token(), target=target)
        except SetupError as error:
            raise RefusedError(f"{error}\n{error.output[-2000:]}") from None
        (folder / READY_FILE).touch()
    return workspace.path


def describe_edits(factory: Factory, card: Card, head: str) -> Iterator[str]:
    """Yield a warning for each of the card's opened folders with edits that `head` lacks."""
    git = factory.git
    for folder in sorted(opened_folder(factory.project.root).glob(f"{card.id}-*")):
        workspace = Workspace(git, folder)
        opened = git.resolve(folder.name.partition("-")[2])
        if not (opened and (folder / READY_FILE).exists() and workspace.files.exists):
            continue
        try:
            tree = workspace.read_live_tree()
        except (GitError, OSError) as error:
            yield f"Edits in {workspace.path}, if there are any, do not land ({error})."
            continue
        edited = {change.path for change in commits.changes(git, opened, tree)}
        lacking = {change.path for change in commits.changes(git, head, tree)}
        if paths := sorted(map(commits.printable_path, edited & lacking)):
            edits = commits.commit_tree(git, tree, [opened], f"Add edits to card {card.id}")
            yield (
                f"Your edits to {list_some(paths)} are not part of card "
                f"{card.id}, and do not land. "
                f"To apply them once it has landed: git cherry-pick {edits[:12]} "
                f"(they also stay in {workspace.path})."
            )

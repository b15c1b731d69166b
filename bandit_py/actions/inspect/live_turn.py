"""What a running turn has said and changed so far."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from bandit_py.actions.agents.family import card_in_child
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.card_diff import card_diff
from bandit_py.core.cards.card import Card
from bandit_py.steps.branch.card_commits import read_lease
from bandit_py.store.files import read_file
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.workspace.pool import WorkspacePool, workspaces_folder
from bandit_py.system.workspace.workspace import Workspace


def live_transcript(factory: Factory, card: Card) -> str:
    """Return what the card's running turn has said so far, or "" if none is running."""
    content = read_file(factory.project.live / card.step.token) if card.step else None
    return (content or b"").decode(errors="replace")


def current_diff(factory: Factory, card: Card) -> str:
    """Return the card's change as a patch, with the edits of a turn that is still running."""
    if card.spec.to and (found := card_in_child(factory, card)):
        return current_diff(*found)
    patch = running_turn_diff(factory, card)
    return (card_diff(factory, card) if patch is None else patch).decode(errors="replace")


def running_turn_diff(factory: Factory, card: Card, *options: str) -> bytes | None:
    """Return the card's change as its running turn has it on disk, or None if none runs here."""
    if card.step is None:
        return None
    token = card.step.token
    with suppress(GitError, OSError):  # The turn has just ended.
        pool = WorkspacePool(factory.git, workspaces_folder(factory.project.root))
        for workspace in pool.existing():
            if (lease := read_lease(workspace)) and lease.token == token:
                return _unsaved_diff(workspace, lease.work.base, *options)
    return None


def _unsaved_diff(workspace: Workspace, base: str, *options: str) -> bytes:
    """Return the diff from `base` to the workspace's files on disk, new files included."""
    with tempfile.TemporaryDirectory() as folder:
        # On a copy of the index, since the daemon needs the real one when the turn ends.
        index = shutil.copy2(workspace.files.index, Path(folder, "index"))
        env = {
            "GIT_DIR": str(workspace.project.git_dir),
            "GIT_WORK_TREE": str(workspace.path),
            "GIT_INDEX_FILE": str(index),
        }
        git = Git(workspace.path, env)
        git.attempt("add", "--intent-to-add", "--ignore-errors", ".", ":!*__pycache__*")
        plain = ("--no-color", "--no-ext-diff", "--no-textconv", "--ignore-submodules")
        names = ("--find-renames", "--src-prefix=a/", "--dst-prefix=b/")  # Whatever git's settings.
        arguments = ("-c", "core.quotePath=false", "diff", *plain, *names, *options, base)
        return git.attempt(*arguments).stdout

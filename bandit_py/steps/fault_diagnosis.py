"""Decides whether a git or disk error holds one card, or pauses the whole project."""

import errno
from contextlib import suppress

from bandit_py.core.cards.card import Card
from bandit_py.core.events.faults import Fault
from bandit_py.core.text import one_line
from bandit_py.system import disk_space
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git, GitError
from bandit_py.system.workspace.pool import WorkspacePool

MAX_CAUSE_CHARACTERS = 400
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_TRIAL_REF = "refs/factory/trial"


def diagnose(error: GitError | OSError, card: Card, pool: WorkspacePool) -> Fault:
    """Return the fault for a git or disk error in a step.

    It is the card's if git has lost its work, or if it recurs while the project is sound.
    """
    if is_disk_full(error, pool):
        cause = _short_message(error)
        return Fault(kind="project", message=f"The disk is full ({cause}). Free some space.")
    with suppress(GitError, OSError):
        if fault := lost_work(pool.git, card):
            return fault
    # A file outside the workspaces is one that every card uses.
    is_local = isinstance(error, GitError) or str(error.filename).startswith(str(pool.folder))
    if card.backoff and is_local and is_project_sound(pool, card):
        message = f"Its files or commits cannot be used, though those of {card.spec.onto} can"
        return Fault(
            kind="card", message=f"{message} ({_short_message(error)}). Fix that, or cancel it."
        )
    return project_fault(error)


def project_fault(error: Exception) -> Fault:
    """Return a fault that pauses every card, with the error's message."""
    return Fault(kind="project", message=str(error).encode(errors="replace").decode())


def lost_work(git: Git, card: Card) -> Fault | None:
    """Return the fault of a card whose work git has pruned."""
    if card.attempt.work is None or not git.resolve(f"refs/heads/{card.spec.onto}"):
        return None  # Without its target, it may be the repository that is gone.
    for commit in (card.attempt.work.head, card.attempt.work.base):
        if not git.resolve(commit):
            message = (
                f"Git no longer has commit {commit[:8]} of its work. If another clone has it, "
                "fetch it from there. Otherwise a retry starts the card again."
            )
            return Fault(kind="card", message=message, lost_commit=commit)
    return None


def is_disk_full(error: Exception, pool: WorkspacePool) -> bool:
    """Tell whether the error came from a full disk, under the project or its workspaces."""
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        return True
    return any(disk_space.is_full(place, str(error)) for place in (pool.folder, pool.git.root))


def is_project_sound(pool: WorkspacePool, card: Card) -> bool:
    """Tell whether git can store a commit without the card's work, name it and check it out."""
    git = pool.git
    try:
        tip = git.run("rev-parse", "--verify", f"refs/heads/{card.spec.onto}")
        commit = commits.commit_tree(git, f"{tip}^{{tree}}", [tip], "Try the repository")
        git.run("update-ref", _TRIAL_REF, commit)
        git.run("update-ref", "-d", _TRIAL_REF)
        with pool.lend("read") as workspace:
            workspace.check_out(commit)
    except (GitError, OSError):
        return False
    return True


def _short_message(error: Exception) -> str:
    """Return the error's message as one short line."""
    return one_line(project_fault(error).message, MAX_CAUSE_CHARACTERS)

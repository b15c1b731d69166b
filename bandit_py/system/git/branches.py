"""Moves the user's branch forward, and never touches what they have not committed."""

import re
import time
from collections.abc import Collection

from bandit_py.core.text import one_line
from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git
from bandit_py.system.git.user_operations import (
    checkout_of,
    rebase_or_bisect,
    unfinished_operation,
    wait_for_switch,
)

LOCK_PAUSES_SECONDS = (0.05, 0.2, 0.5, 1, 2)
# How git says that it has changed nothing, because of the user's uncommitted files.
_USERS_FILES = re.compile(r"would (be overwritten|be removed|lose untracked)|not uptodate")
# An editor's `git status` holds the index for a moment, or the user has just switched branch.
_PASSING_FAILURE = re.compile("File exists|refusing to fetch into branch")


class BranchMovedError(Exception):
    """The branch is not at the commit that was expected, since somebody else has moved it."""


class BranchBusyError(Exception):
    """The user is in the middle of a git operation on the branch. The message describes it."""


class LandingBlockedError(Exception):
    """Something that the user must remove, such as an uncommitted file, blocks the landing."""


def advance(git: Git, branch: str, parent: str, commit: str, given: Collection[str] = ()) -> None:
    """Fast-forward `branch` from `parent` to its child `commit`, with any checkout of it.

    `given` are paths that the user handed to the card, and may still have, uncommitted. Raises
    BranchMovedError, BranchBusyError or LandingBlockedError if the branch cannot be moved.
    """
    from bandit_py.system.git.fast_forward import fast_forward

    if commit == parent == git.tip(branch):
        return
    for pause in (*LOCK_PAUSES_SECONDS, None):
        _require_unchanged(git, branch, parent)
        if checkout := checkout_of(git, branch):
            failure = fast_forward(checkout, branch, parent, commit, given)
        else:
            failure = _move_ref(git, branch, parent, commit)
        if git.is_ancestor(commit, f"refs/heads/{branch}"):
            return
        has_switched = bool(checkout) != bool(checkout_of(git, branch))
        if pause is None or not (has_switched or _PASSING_FAILURE.search(failure)):
            break
        time.sleep(pause)
    _require_unchanged(git, branch, parent)
    if not failure:
        raise BranchMovedError
    place = checkout.root if checkout else git.root
    cause = one_line(failure, 400)
    if _USERS_FILES.search(failure):
        raise LandingBlockedError(
            f"It cannot land on {branch} without touching your work in {place}; "
            f"commit or move that first ({cause})."
        )
    raise LandingBlockedError(
        f"It could not land on {branch}, and your files in {place} are as they were. "
        f"Remove the cause first ({cause})."
    )


def repair(git: Git, branch: str) -> None:
    """Put back the checkout of `branch`, if a landing there was killed halfway."""
    from bandit_py.system.git.fast_forward import undo_interrupted

    if checkout := checkout_of(git, branch):
        undo_interrupted(checkout)


def is_checked_out(git: Git, branch: str) -> bool:
    """Tell whether a worktree has the branch, as it also does while it rebases or bisects it."""
    return bool(checkout_of(git, branch) or rebase_or_bisect(git, branch))


def _require_unchanged(git: Git, branch: str, parent: str) -> None:
    """Raise unless `branch` is still at `parent`, with no git operation of the user's on it."""
    if operation := unfinished_operation(git, branch):
        raise BranchBusyError(operation)
    if git.tip(branch) != parent:
        raise BranchMovedError


def _move_ref(git: Git, branch: str, parent: str, commit: str) -> str:
    """Fast-forward a branch that is not checked out. Return git's error, or "" if it worked.

    Unlike `update-ref`, a fetch refuses a branch that someone has just checked out.
    """
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    done = git.attempt("fetch", *options, ".", f"{commit}:refs/heads/{branch}")
    if done.returncode:
        return f"git: {done.stderr.decode(errors='replace')}"
    # A switch that had already read the branch checks out `parent`. The user's next commit would
    # then undo the card, so the move is taken back, to be made again with the files.
    wait_for_switch(git)
    checkout = checkout_of(git, branch)
    if checkout and _index_lacks_change(checkout, parent, commit):
        git.attempt("update-ref", f"refs/heads/{branch}", parent, commit)
    return ""


def _index_lacks_change(checkout: Git, parent: str, commit: str) -> bool:
    """Tell whether the index differs from `commit` in a file that `commit` changed."""
    changed = {change.path for change in commits.changes(checkout, parent, commit)}
    return not changed.isdisjoint(commits.staged_against(checkout, commit))

"""Moves the user's branch forward, and never touches what they have not committed."""

import time
from collections.abc import Collection
from pathlib import Path

from bandit_py.core.text import one_line
from bandit_py.system.git import Git

LOCK_PAUSES_SECONDS = (0.05, 0.2, 0.5, 1, 2)
# Each flag stops a way in which git would overwrite or stash the user's files, or not move.
_FAST_FORWARD = (
    "merge",
    "--quiet",
    "--ff-only",
    "--no-overwrite-ignore",
    "--no-autostash",
    "--no-squash",
    "--no-verify-signatures",
)


class BranchMovedError(Exception):
    pass


class ObstacleError(Exception):
    pass


def advance(git: Git, branch: str, parent: str, commit: str, given: Collection[str] = ()) -> None:
    """Move `branch` from `parent` to its child `commit`.

    `given` are paths that the user handed to the card, and may still have, uncommitted.
    """
    for pause in (*LOCK_PAUSES_SECONDS, None):
        if git.tip(branch) != parent:
            raise BranchMovedError
        checkout = _checkout_of(git, branch)
        refusal = _merge(checkout, commit, given) if checkout else _fetch(git, branch, commit)
        if git.is_ancestor(commit, f"refs/heads/{branch}"):
            return
        # An editor's `git status` holds the index for a moment.
        if pause is None or ".lock" not in refusal:
            break
        time.sleep(pause)
    if git.tip(branch) != parent or not refusal:
        raise BranchMovedError
    place = checkout.root if checkout else git.root
    raise ObstacleError(
        f"It cannot land on {branch} without touching your work in {place}; "
        f"commit or move that first (git: {one_line(refusal, 400)})."
    )


def is_checked_out(git: Git, branch: str) -> bool:
    return _checkout_of(git, branch) is not None


def _checkout_of(git: Git, branch: str) -> Git | None:
    if git.current_branch() == branch:
        return git
    if not (git.common_dir / "worktrees").is_dir():
        return None
    folder = None
    for field in git.fields("worktree", "list", "--porcelain", "-z"):
        if field.startswith("worktree "):
            folder = Path(field.removeprefix("worktree "))
        elif field == f"branch refs/heads/{branch}" and folder and folder.is_dir():
            return Git(folder, git.env)
    return None


def _merge(checkout: Git, commit: str, given: Collection[str]) -> str:
    # Git refuses even an identical untracked file, but takes one that is staged.
    same = [path for path in given if _is_unstaged_twin(checkout, commit, path)]
    if same:
        checkout.attempt("update-index", "--add", "--", *same)
    done = checkout.attempt(*_FAST_FORWARD, commit, env=checkout.identity)
    if done.returncode and same:
        checkout.attempt("--literal-pathspecs", "reset", "--quiet", "--", *same)
    return done.stderr.decode(errors="replace") if done.returncode else ""


def _is_unstaged_twin(checkout: Git, commit: str, path: str) -> bool:
    landing = checkout.ask("rev-parse", "-q", "--verify", f"{commit}:{path}")
    unstaged = checkout.ask("--literal-pathspecs", "diff", "--cached", "--quiet", "--", path) == ""
    return bool(landing) and unstaged and landing == checkout.ask("hash-object", "--", path)


def _fetch(git: Git, branch: str, commit: str) -> str:
    """Unlike `update-ref`, this refuses a branch that is being rebased or bisected."""
    options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
    done = git.attempt("fetch", *options, ".", f"{commit}:refs/heads/{branch}")
    return done.stderr.decode(errors="replace") if done.returncode else ""

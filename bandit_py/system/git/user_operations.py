"""Finds a git operation that the user has begun on a branch, and that a landing would break."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from bandit_py.system.git.repository import Git
from bandit_py.system.process.reaper import UNREADABLE

REBASE_START_SECONDS = 2
SWITCH_SECONDS = 30
POLL_SECONDS = 0.01
# These files name a branch that the operation will update, or return to, when it ends.
_BRANCH_FILES = {
    "rebase-merge/head-name": "rebase",
    "rebase-apply/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "BISECT_START": "bisect",
}
# These files exist while the operation is under way on whatever is checked out.
_STATE_FILES = {
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "BISECT_START": "bisect",
}
_STATE_REFS = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
# These commands read HEAD, then wait for an editor, a hook or the network, often with no file.
_SLOW_COMMANDS = ("commit", "pull", "rebase")
_OPTIONS_WITH_VALUE = ("-c", "-C", "--git-dir", "--work-tree", "--namespace", "--config-env")


def unfinished_operation(git: Git, branch: str) -> str | None:
    """Describe the user's unfinished merge, rebase or the like on `branch`, or return None."""
    if operation := rebase_or_bisect(git, branch):
        return operation
    checkout = checkout_of(git, branch)
    if checkout and (operation := _operation_in(checkout)):
        return f"{operation} in {checkout.root}"
    return None


def rebase_or_bisect(git: Git, branch: str) -> str | None:
    """Describe a rebase or bisect in any worktree that will return to `branch`, if any."""
    for git_dir in (git.common_dir, *git.linked_git_dirs()):
        for name, command in _BRANCH_FILES.items():
            if {branch, f"refs/heads/{branch}"}.intersection(_lines(git_dir / name)):
                return f"your `git {command}` in {_worktree_of(git, git_dir)}"
    return None


def has_rebase_from(checkout: Git, branch: str, commit: str) -> bool:
    """Tell whether a rebase of the branch is under way that began when it was at `commit`."""
    deadline = time.monotonic() + REBASE_START_SECONDS
    while True:
        for folder in (checkout.git_dir / "rebase-merge", checkout.git_dir / "rebase-apply"):
            if start := "".join(_lines(folder / "orig-head")):
                return start == commit and f"refs/heads/{branch}" in _lines(folder / "head-name")
        # A rebase reads the branch some time before it writes down what it read.
        if time.monotonic() > deadline or "rebase" not in running_commands(checkout):
            return False
        time.sleep(POLL_SECONDS)


def wait_for_switch(checkout: Git) -> None:
    """Wait, for a limited time, until no `git switch` or `git checkout` runs in the checkout."""
    deadline = time.monotonic() + SWITCH_SECONDS
    while time.monotonic() < deadline and {"switch", "checkout"} & set(running_commands(checkout)):
        time.sleep(POLL_SECONDS)


def checkout_of(git: Git, branch: str) -> Git | None:
    """Return a `Git` for the worktree that has `branch` checked out, or None if none has."""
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


def running_commands(checkout: Git) -> Iterator[str]:
    """Yield the subcommand, such as "commit", of each git process running in a checkout.

    Our own children are left out, and so is a git whose hook started us.
    """
    own = psutil.Process()
    root = str(checkout.root.resolve())
    for process in psutil.process_iter():
        with suppress(*UNREADABLE):
            # The folder is much quicker to read than the name, and rules out nearly all.
            if process.cwd() != root or process.name() != "git":
                continue
            if process.ppid() != own.pid and process not in own.parents():
                yield _command_of(process.cmdline())


def _operation_in(checkout: Git) -> str | None:
    """Describe the git operation that is under way in a checkout, or return None."""
    for name, command in _STATE_FILES.items():
        if (checkout.git_dir / name).exists():
            return f"your `git {command}`"
    for ref, command in _STATE_REFS.items():
        may_exist = os.path.lexists(checkout.git_dir / ref) or not checkout.keeps_refs_in_files()
        if may_exist and checkout.resolve(ref):
            return f"your `git {command}`"
    if (checkout.git_dir / "sequencer").exists():
        return "your `git cherry-pick` or `git revert`"
    for command in running_commands(checkout):
        if command in _SLOW_COMMANDS:
            return f"your `git {command}`"
    if checkout.run("ls-files", "--unmerged"):
        return "your work on the conflicts"
    return None


def _command_of(arguments: list[str]) -> str:
    """Return the subcommand in a git command line, such as "commit", or "" if it has none."""
    words = iter(arguments[1:])
    for word in words:
        if word in _OPTIONS_WITH_VALUE:
            next(words, None)
        elif not word.startswith("-"):
            return word
    return ""


def _worktree_of(git: Git, git_dir: Path) -> Path:
    """Return the top folder of the worktree whose git folder is `git_dir`."""
    if git_dir == git.git_dir:
        return git.root
    links = _lines(git_dir / "gitdir")
    return (git_dir / links[0]).resolve().parent if links else git_dir.parent


def _lines(path: Path) -> list[str]:
    """Return the lines of a file, or no lines if it does not exist."""
    try:
        return os.fsdecode(path.read_bytes()).split("\n")
    except (FileNotFoundError, NotADirectoryError):
        return []

"""Fast-forwards a checkout completely or not at all.

Git replaces files one by one, and undoes nothing when it fails. So the files that will change are
first copied into the git folder, from where a rename brings them back, even on a full disk.
"""

import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from bandit_py.core.record import Record
from bandit_py.system import disk
from bandit_py.system.git import commits
from bandit_py.system.git.repository import GIT_SECONDS, Git
from bandit_py.system.git.user_operations import has_rebase_from, running_commands

# Each flag stops a way in which git would overwrite or stash the user's files, or not move.
_MERGE = (
    "merge",
    "--quiet",
    "--ff-only",
    "--no-overwrite-ignore",
    "--no-autostash",
    "--no-squash",
    "--no-verify-signatures",
)


class _Backup(Record):
    """Describes the checkout before a landing. Paths are given by their place in the diff."""

    branch: str
    parent: str
    commit: str
    present: frozenset[int]  # These were files, and each has a copy.
    staged: frozenset[int]  # The user had staged a change to these.
    new_folders: dict[int, int]  # How many levels of each path, from its end, were no folders.


def fast_forward(
    checkout: Git, branch: str, parent: str, commit: str, given: Collection[str]
) -> str:
    """Move the checkout from `parent` to `commit`. Return why that failed, or "" if it did not.

    `given` are paths that the user handed to the card, and may still have, uncommitted.
    """
    with _lock(checkout):
        _roll_back(checkout, was_killed=True)
        was_killed = True  # As it is when git takes too long.
        try:
            _back_up(checkout, branch, parent, commit)
            if checkout.current_branch() != branch:
                return ""
            _stage_identical(checkout, commit, given)
            done = checkout.attempt(*_MERGE, commit, env=checkout.identity)
            was_killed = done.returncode < 0
            if done.returncode == 0 and has_rebase_from(checkout, branch, parent):
                # It began during the merge. It would fail, and `--abort` would drop the card.
                checkout.attempt("update-ref", f"refs/heads/{branch}", parent, commit)
        except OSError as error:
            return str(error)
        finally:
            _roll_back(checkout, was_killed)
    if was_killed:
        return f"git was ended by signal {-done.returncode}"
    return f"git: {done.stderr.decode(errors='replace')}" if done.returncode else ""


def undo_interrupted(checkout: Git) -> None:
    """Put back the files of a landing that was killed halfway, if there was one."""
    with _lock(checkout):
        _roll_back(checkout, was_killed=True)


def _lock(checkout: Git) -> FileLock:
    """Return the lock on landing in this checkout, which two boards of a repository may share."""
    return FileLock(checkout.git_dir / "factory-landing-lock", timeout=GIT_SECONDS)


def _backup_folder(checkout: Git) -> Path:
    """Return the folder that holds copies of the files that a landing is about to change."""
    return checkout.git_dir / "factory-landing"


def _back_up(checkout: Git, branch: str, parent: str, commit: str) -> None:
    """Save the files that differ between `parent` and `commit`, and what undoing them needs."""
    folder = _backup_folder(checkout)
    folder.mkdir()
    staged_paths = commits.staged_against(checkout, parent)
    present = set()
    staged = set()
    new_folders = {}
    for number, change in enumerate(commits.changes(checkout, parent, commit)):
        path = checkout.root / change.path
        if _is_file(checkout, change.path):
            # Git only warns when it cannot delete a file, and lands all the same.
            if not os.access(path.parent, os.W_OK):
                raise PermissionError(f"the folder {path.parent} is read-only")
            shutil.copy2(path, folder / str(number), follow_symlinks=False)
            present.add(number)
        elif missing := [each for each in (path, *path.parents) if not each.is_dir()]:
            new_folders[number] = len(missing)
        if change.path in staged_paths:
            staged.add(number)
    backup = _Backup(
        branch=branch,
        parent=parent,
        commit=commit,
        present=frozenset(present),
        staged=frozenset(staged),
        new_folders=new_folders,
    )
    disk.write_atomically(folder / "backup.json", backup.model_dump_json())


def _roll_back(checkout: Git, was_killed: bool) -> None:
    """Undo a landing that did not move the branch, and drop its backup. It is safe to repeat."""
    folder = _backup_folder(checkout)
    record = folder / "backup.json"
    if record.exists() and (text := record.read_text()):  # A power cut can leave it empty.
        backup = _Backup.model_validate_json(text)
        is_on_branch = checkout.current_branch() == backup.branch
        if is_on_branch and checkout.tip(backup.branch) == backup.parent:
            if was_killed and not any(running_commands(checkout)):
                (checkout.git_dir / "index.lock").unlink(missing_ok=True)
            changes = commits.changes(checkout, backup.parent, backup.commit)
            _restore_files(checkout, backup, changes)
            _restore_index(checkout, backup, changes)
    record.unlink(missing_ok=True)
    if folder.exists():
        shutil.rmtree(folder)


def _restore_files(checkout: Git, backup: _Backup, changes: list[commits.Change]) -> None:
    """Delete the files that a failed landing wrote, and put the saved copies back.

    A file that holds anything but what git was writing is the user's, and stays.
    """
    copies = [_backup_folder(checkout) / str(number) for number in range(len(changes))]
    written = []
    for number, change in enumerate(changes):
        if not (change.after.exists and _is_file(checkout, change.path)):
            continue
        content = _content(checkout.root / change.path)
        if number in backup.present:
            is_restored = not os.path.lexists(copies[number])
            if is_restored or _is_same_file(copies[number], checkout.root / change.path):
                continue
        if _is_landing_content(checkout, change, content):
            written.append(change.path)
    for name in written:
        (checkout.root / name).unlink()
    for number, depth in backup.new_folders.items():
        path = checkout.root / changes[number].path
        for folder in (path, *path.parents)[:depth]:
            with suppress(OSError):
                folder.rmdir()
    for change, copy in zip(changes, copies, strict=True):
        path = checkout.root / change.path
        if os.path.lexists(copy) and not os.path.lexists(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(copy, path)


def _restore_index(checkout: Git, backup: _Backup, changes: list[commits.Change]) -> None:
    """Unstage what the landing staged. Git writes the index just before it moves the branch."""
    unlike_landing = commits.staged_against(checkout, backup.commit)
    paths = [
        change.path
        for number, change in enumerate(changes)
        if number not in backup.staged and change.path not in unlike_landing
    ]
    if paths:
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        names = os.fsencode("\0".join(paths))
        checkout.run("--literal-pathspecs", "reset", "--quiet", *listed, stdin=names)


def _is_file(checkout: Git, name: str) -> bool:
    """Tell whether a file or link is at this path, and not behind a link to a folder."""
    path = checkout.root.resolve() / name
    if os.path.realpath(path.parent) != str(path.parent):
        return False
    return path.is_symlink() or path.is_file()


def _content(path: Path) -> bytes:
    """Return a file's bytes, or a link's target as bytes."""
    return os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()


def _is_same_file(one: Path, other: Path) -> bool:
    """Tell whether two files or links have the same mode and content."""
    return one.lstat().st_mode == other.lstat().st_mode and _content(one) == _content(other)


def _is_landing_content(checkout: Git, change: commits.Change, content: bytes) -> bool:
    """Tell whether `content` is the landing's version of a file, whole or cut off."""
    for form in (("blob",), ("--filters", f"--path={change.path}")):
        if checkout.attempt("cat-file", *form, change.after.object).stdout.startswith(content):
            return True
    return False


def _stage_identical(checkout: Git, commit: str, given: Collection[str]) -> None:
    """Stage each of the `given` paths whose file is already what `commit` will put there.

    Git refuses to overwrite even an identical untracked file, but accepts one that is staged.
    """
    if same := [path for path in given if _is_unstaged_copy(checkout, commit, path)]:
        checkout.attempt("update-index", "--add", "--", *same)


def _is_unstaged_copy(checkout: Git, commit: str, path: str) -> bool:
    """Tell whether the file at `path` equals its version in `commit`, with nothing staged."""
    landing = checkout.ask("rev-parse", "-q", "--verify", f"{commit}:{path}")
    unstaged = checkout.ask("--literal-pathspecs", "diff", "--cached", "--quiet", "--", path) == ""
    return bool(landing) and unstaged and landing == checkout.ask("hash-object", "--", path)

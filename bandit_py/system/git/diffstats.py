"""Counts the lines that a change adds and removes."""

from functools import lru_cache
from pathlib import Path

from bandit_py.core.diffstat import Diffstat, FileStat
from bandit_py.system.git.commits import printable_path
from bandit_py.system.git.repository import Git, GitError

MAX_KNOWN_CHANGES = 4_096


@lru_cache(maxsize=MAX_KNOWN_CHANGES)
def diffstat(root: Path, before: str, after: str) -> Diffstat | None:
    """Return the size of the change between two commits, or None if git no longer has them.

    The answer is kept, so name the commits by their ids. A renamed file has its new path.
    """
    try:
        fields = iter(Git(root).fields("diff-tree", "-r", "-z", "-M", "--numstat", before, after))
    except GitError:
        return None
    files = []
    for field in fields:
        added, removed, path = field.split("\t", 2)
        if not path:  # The old and the new path of a renamed file follow.
            next(fields)
            path = next(fields)
        files.append(FileStat(printable_path(path), _lines(added), _lines(removed)))
    return Diffstat(tuple(files))


def _lines(number: str) -> int:
    """Return git's count of lines, which is a dash for a binary file."""
    return 0 if number == "-" else int(number)

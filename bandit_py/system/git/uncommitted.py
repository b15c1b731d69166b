"""Finds the user's uncommitted files that are in the way of a landing."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from bandit_py.system.git.repository import Git
from bandit_py.system.git.user_operations import checkout_of

PATHS_PER_COMMAND = 200
_STATUS = (
    "--no-optional-locks",
    "--literal-pathspecs",
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--untracked-files=all",
    "--ignored",
)


def uncommitted_at(git: Git, branch: str, paths: Iterable[str]) -> list[str]:
    """Return the uncommitted files of the branch's checkout that lie at or under these paths.

    A file that stands where one of the paths needs a folder counts too.
    """
    checkout = checkout_of(git, branch)
    if checkout is None:
        return []
    places = sorted({_first_non_folder(checkout, path) for path in paths})
    found = []
    for start in range(0, len(places), PATHS_PER_COMMAND):
        lines = checkout.fields(*_STATUS, "--", *places[start : start + PATHS_PER_COMMAND])
        found += [line[3:] for line in lines]  # Two letters of status and a space come first.
    return found


def _first_non_folder(checkout: Git, path: str) -> str:
    """Return the outermost parent of `path` that is a file or a link, or else the path itself."""
    for parent in reversed(PurePosixPath(path).parents[:-1]):
        place = checkout.root / parent
        if place.is_symlink() or place.is_file():
            return str(parent)
    return path

"""Compares two versions of one change, which may stand on different bases."""

import re
from collections.abc import Collection

from bandit_py.core.events.results import Work
from bandit_py.system.git import commits
from bandit_py.system.git.commits import Change
from bandit_py.system.git.repository import Git

MAX_PATCH_BYTES = 8_000_000
_CONFLICT = re.compile(rb"^<{7,} .*?^>{7,} [^\n]*\n", re.MULTILINE | re.DOTALL)


def new_files(git: Git, earlier: Work, later: Work) -> tuple[str, ...] | None:
    """Return the files that `later` does not change as `earlier` did, or None if that is gone.

    A file is the same if git makes exactly that of the earlier change on the later base. One in
    conflict is the same if both versions add and remove the same lines, in the same order, and
    only the places of the conflicts differ from git's merge.
    """
    if not (git.resolve(earlier.base) and git.resolve(earlier.head)):
        return None
    expected, conflicts = commits.replay(git, earlier.base, earlier.head, later.base)
    differing = _changes_by_path(git, expected, later.head)
    before = _changes_by_path(git, earlier.base, earlier.head)
    after = _changes_by_path(git, later.base, later.head)
    kept = {
        path
        for path in conflicts
        if _is_same_edit(git, before.get(path), after.get(path))
        and _only_resolves(git, differing.get(path))
    }
    return tuple(sorted({*differing, *conflicts} - kept))


def diff_of_files(git: Git, base: str, head: str, paths: Collection[str], *options: str) -> bytes:
    """Return the part of the patch from `base` to `head` that changes these files."""
    changes = _changes_by_path(git, base, head)
    entries = {change.path: change.after for path, change in changes.items() if path in paths}
    return commits.diff(git, base, commits.overlay_tree(git, base, entries), *options)


def _changes_by_path(git: Git, before: str, after: str) -> dict[str, Change]:
    """Return the changes between two revisions, by their paths as the log holds them."""
    return {commits.printable_path(each.path): each for each in commits.changes(git, before, after)}


def _is_same_edit(git: Git, one: Change | None, other: Change | None) -> bool:
    """Tell whether two changes of a text file do the same to its mode and its lines."""
    if one is None or other is None:
        return False
    modes = (one.before.mode, one.after.mode)
    if modes != (other.before.mode, other.after.mode) or not set(modes).issubset(
        commits.FILE_MODES
    ):
        return False
    lines = _edited_lines(git, one)
    return bool(lines) and lines == _edited_lines(git, other)


def _only_resolves(git: Git, resolution: Change | None) -> bool:
    """Tell whether a change of a file with conflict markers keeps all the text around them."""
    if resolution is None:
        return False
    marked = git.attempt("cat-file", "blob", resolution.before.object).stdout
    resolved = git.attempt("cat-file", "blob", resolution.after.object).stdout
    first, *others = _CONFLICT.split(marked)
    if not (others and resolved.startswith(first)):
        return False
    rest = resolved.removeprefix(first)
    for between in others[:-1]:
        if between not in rest:
            return False
        rest = rest[rest.index(between) + len(between) :]
    return rest.endswith(others[-1])


def _edited_lines(git: Git, change: Change) -> list[bytes]:
    """Return the added and removed lines with their signs. A binary or huge change has none."""
    options = ("--no-ext-diff", "--no-textconv", "--no-color", "--inter-hunk-context=0", "-U0")
    patch = git.attempt("diff", *options, change.before.object, change.after.object).stdout
    if len(patch) > MAX_PATCH_BYTES:
        return []
    hunks = patch.partition(b"\n@@")[2].split(b"\n")[1:]
    return [line for line in hunks if line.startswith((b"+", b"-", b"\\"))]

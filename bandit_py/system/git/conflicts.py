"""Merges commits for an agent to resolve, so that every conflict is a file with conflict markers.

Where git can write no markers, it leaves one side's version, which looks like a resolution. Such a
path gets a placeholder instead: a text that says what happened. Keeping either side is then an
edit, and doing nothing keeps neither.
"""

import os
import re
from dataclasses import dataclass

from bandit_py.core.events.results import Placeholder, Work
from bandit_py.system.git import commits
from bandit_py.system.git.commits import BEFORE, OURS, THEIRS, Stages, TreeEntry
from bandit_py.system.git.repository import Git

# Git's file modes.
_PLAIN = "100644"
_EXECUTABLE = "100755"
_LINK = "120000"
_SUBMODULE = "160000"
_KINDS = {_PLAIN: "a file", _EXECUTABLE: "an executable file", _LINK: "a symbolic link"}
_MARKER = re.compile(rb"^<{7} ", re.MULTILINE)
_MOVED_ASIDE = re.compile(r"(.+)~[0-9a-f]{40,64}")  # Git's name for a file whose place is taken.
_MOVED_FOLDER = "moved-folder.conflict"


@dataclass(frozen=True)
class MergeResult:
    """The result of a merge: its tree, the paths in conflict, and the placeholders in it."""

    tree: str
    conflicts: tuple[str, ...]
    placeholders: tuple[Placeholder, ...]

    def as_work(self, earlier: Work, head: str) -> Work:
        """Return `earlier` at the commit that holds this merge, with the conflicts of both."""
        conflicts = tuple(dict.fromkeys(earlier.conflicts + self.conflicts))
        return earlier.moved_to(head).with_conflicts(
            conflicts, earlier.placeholders + self.placeholders
        )


def merge(git: Git, base: str, ours: str, theirs: str, names: tuple[str, str]) -> MergeResult:
    """Merge the changes from `base` to `ours` and to `theirs`, marking each conflict in a file.

    `names` are what the placeholders' texts call the two sides.
    """
    tree, stages, is_clean = commits.merge_trees(git, base, theirs, ours)
    if is_clean:
        return MergeResult(tree, (), ())
    stages = stages or {_MOVED_FOLDER: {}}
    merged = {change.path: change.after for change in commits.changes(git, ours, tree)}
    conflicts = []
    placeholders = []
    entries = {}
    for path, sides in stages.items():
        if sides.keys() == {BEFORE}:
            continue  # Both sides moved it, and its two new names are listed too.
        if _has_markers(git, merged.get(path), sides):
            conflicts.append(commits.printable_path(path))
            continue
        text = _explain(path, sides, names)
        modes = [side.mode for side in (sides.get(OURS), sides.get(THEIRS)) if side]
        # A workspace cannot record a submodule's pointer, so the text goes beside it.
        place = f"{path}.conflict" if _SUBMODULE in modes else path
        content = f"<<<<<<< conflict\n{text}\n>>>>>>> conflict\n".encode()
        entries[place] = commits.store_file(git, place, content, modes[:1] == [_EXECUTABLE])
        if _SUBMODULE in modes:
            entries[path] = sides.get(OURS) or TreeEntry(commits.ABSENT_MODE, "0" * len(ours))
        conflicts.append(commits.printable_path(place))
        placeholders.append(Placeholder(path=conflicts[-1], blob=entries[place].object, text=text))
    if entries:
        tree = commits.overlay_tree(git, tree, entries)
    return MergeResult(tree, tuple(conflicts), tuple(placeholders))


def unresolved(git: Git, work: Work) -> tuple[Placeholder, ...]:
    """Return the conflict placeholders that the work still holds, even in a renamed file."""
    if not work.placeholders:
        return ()
    blobs = {change.after.object for change in commits.changes(git, work.base, work.head)}
    return tuple(placeholder for placeholder in work.placeholders if placeholder.blob in blobs)


def _has_markers(git: Git, merged: TreeEntry | None, sides: Stages) -> bool:
    """Tell whether git wrote conflict markers into the merged version of a file."""
    if merged is None or merged.mode not in (_PLAIN, _EXECUTABLE):
        return False
    if merged.object in {side.object for side in sides.values()}:
        return False  # It is one side's version, whatever that says.
    if not sides.keys() >= {OURS, THEIRS}:
        return False
    return bool(_MARKER.search(git.attempt("cat-file", "blob", merged.object).stdout))


def _explain(path: str, sides: Stages, names: tuple[str, str]) -> str:
    """Return a placeholder's text: what each side did to `path`, and how to resolve it."""
    if not sides:
        return (
            f"A folder was moved, and git cannot tell where new files in it belong. Compare "
            f"{names[0]} with {names[1]}, put the files right, then delete {path}."
        )
    name = os.fsencode(path).decode(errors="backslashreplace")
    lines = [f"Git could not merge {name}."]
    if aside := _MOVED_ASIDE.fullmatch(name):
        lines = [f"The two sides have different kinds of thing at {aside[1]}. One was moved here."]
    for stage, who in zip((OURS, THEIRS), names, strict=True):
        if stage in sides:
            lines.append(f"In {who} it is {_describe(sides[stage])}.")
        elif BEFORE in sides and not aside:
            lines.append(f"In {who} it was deleted or moved away.")
        elif not aside:
            lines.append(f"In {who} there is no such file: it or its folder was moved.")
    if any(side.mode == _SUBMODULE for side in sides.values()):
        lines.append(f"It is left as in {names[0]}. Delete {name}.conflict to accept that.")
    else:
        lines.append(
            f"{name} holds only this text. Put the right version in its place, or delete it."
        )
    return "\n".join(lines)


def _describe(entry: TreeEntry) -> str:
    """Return a phrase that says what kind of thing a tree entry is, and how to see it."""
    if entry.mode == _SUBMODULE:
        return f"a submodule at commit {entry.object[:12]}"
    return f"{_KINDS.get(entry.mode, 'a file')}, which `git show {entry.object[:12]}` prints"

"""Resolves a conflict that is only in test files to which both sides added."""

from bandit_py.gate.additions.merging import merge_additions
from bandit_py.gate.strength.changed_tests import is_test_file
from bandit_py.system.git import commits
from bandit_py.system.git.commits import BEFORE, OURS, Stages, TreeEntry
from bandit_py.system.git.repository import Git


def resolve(git: Git, base: str, head: str, onto: str) -> str | None:
    """Return the tree of `onto` with the change from `base` to `head`, or None for the actor."""
    tree, stages, _ = commits.merge_trees(git, base, head, onto)
    entries = {}
    for path, sides in stages.items():
        if (entry := _merged_entry(git, path, sides)) is None:
            return None
        entries[path] = entry
    return commits.overlay_tree(git, tree, entries) if entries else None


def _merged_entry(git: Git, path: str, sides: Stages) -> TreeEntry | None:
    """Store the merge of one file in conflict, or return None if the rule does not cover it."""
    if not (is_test_file(path) and BEFORE in sides and commits.is_edited_by_both(sides)):
        return None
    try:
        base, landed, added = (content.decode() for content in commits.read_versions(git, sides))
    except UnicodeDecodeError:
        return None
    if (merged := merge_additions(git, path, base, landed, added)) is None:
        return None
    blob = git.run("hash-object", "-w", "--stdin", stdin=merged.encode())
    return TreeEntry(sides[OURS].mode, blob)

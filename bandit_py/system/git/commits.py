"""Makes and reads commits with no checkout."""

import os
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from bandit_py.system.git.changelogs import is_changelog, merge_changelog
from bandit_py.system.git.repository import (
    FACTORY_IDENTITY,
    OBJECT_ID,
    Git,
    GitError,
    log_git_command,
)

ABSENT_MODE = "000000"
FILE_MODES = ("100644", "100755")
# Git's numbers for the three versions of a file in conflict.
BEFORE = "1"
OURS = "2"
THEIRS = "3"
# Helper commits get the same id each time that they are made.
_FIXED_AUTHORSHIP = FACTORY_IDENTITY | {
    f"GIT_{who}_DATE": "@0 +0000" for who in ("AUTHOR", "COMMITTER")
}
MAX_RECENT_SUBJECTS = 8
MAX_KNOWN_TREES = 10_000
# An id names its content, so an answer holds for ever and in any repository.
_known_trees: dict[str, str] = {}
_sole_parents: dict[str, str] = {}  # Of the commits that this process made.


class TreeEntry(NamedTuple):
    """A file in a git tree: its mode, and the id of its blob."""

    mode: str
    object: str

    @property
    def exists(self) -> bool:
        """Tell whether this is a real file, and not the missing side of an addition or deletion."""
        return self.mode != ABSENT_MODE

    @property
    def is_executable(self) -> bool:
        """Tell whether this is a file with the executable bit."""
        return self.mode == "100755"


Stages = dict[str, TreeEntry]  # The versions of one file in conflict, by git's numbers.


class Change(NamedTuple):
    """One path that differs between two commits, with its entry on each side."""

    path: str
    before: TreeEntry
    after: TreeEntry


def commit_tree(git: Git, tree: str, parents: list[str], message: str) -> str:
    """Commit `tree` on `parents` as the user, and return the id. No branch moves."""
    options = [word for parent in dict.fromkeys(parents) for word in ("-p", parent)]
    text = message.encode(errors="replace")
    commit = git.run("commit-tree", tree, *options, stdin=text, env=git.identity)
    _remember_tree(commit, tree)
    if len(parents) == 1 and OBJECT_ID.fullmatch(parents[0]):
        _sole_parents[commit] = parents[0]
    return commit


def recent_subjects(git: Git, commit: str) -> list[str]:
    """Return the latest subjects that people wrote before `commit`: no merge, bot or card's."""
    not_ours = ("--invert-grep", "--grep=^Factory-Card: ")
    options = ("--max-count=50", "--no-merges", "--no-commit-header", "--format=%an%x00%s")
    lines = printable_path(git.run("rev-list", *options, *not_ours, commit, "--")).split("\n")
    entries = (line.partition("\0") for line in lines)
    subjects = [subject for author, _, subject in entries if subject and "[bot]" not in author]
    return subjects[:MAX_RECENT_SUBJECTS]


def empty_commit(git: Git) -> str:
    """Make a root commit with no files, and return its id."""
    return commit_tree(git, git.run("mktree", stdin=b""), [], "Start the project")


def repeatable_commit(git: Git, tree: str, parents: list[str], message: str) -> str:
    """Make a commit that gets the same id each time. It has its newest parent's date."""
    seconds = git.run("rev-list", "--timestamp", "--max-count=1", *parents, "--").split()[0]
    dates = {f"GIT_{who}_DATE": f"@{seconds} +0000" for who in ("AUTHOR", "COMMITTER")}
    options = [word for parent in parents for word in ("-p", parent)]
    return git.run("commit-tree", tree, *options, "-m", message, env=FACTORY_IDENTITY | dates)


def replay(git: Git, base: str, head: str, onto: str) -> tuple[str, tuple[str, ...]]:
    """Apply the change from `base` to `head` on `onto`. Return the tree and conflicting paths."""
    tree, stages, is_clean = merge_trees(git, base, head, onto)
    conflicts = tuple(dict.fromkeys(map(printable_path, stages)))
    if not conflicts and not is_clean:
        conflicts = ("(a folder that moved)",)
    return tree, conflicts


def merge_trees(git: Git, base: str, head: str, onto: str) -> tuple[str, dict[str, Stages], bool]:
    """Merge the change from `base` to `head` into `onto`, with no checkout.

    Return the merged tree, the versions of each file in conflict, and whether it is clean.
    Lines that both sides added at one place in a changelog are all kept, and are no conflict.
    """
    if onto == base:
        return f"{head}^{{tree}}", {}, True
    sides = [onto, head]
    if not _fork_at(base, sides):
        # Both sides get `base` as their only parent, so that a rewound target brings nothing back.
        sides = [_helper_commit(git, f"{side}^{{tree}}", base) for side in sides]
    done = git.attempt("merge-tree", "--write-tree", "--no-messages", "-z", *sides)
    tree, *lines = os.fsdecode(done.stdout).split("\0")
    if not tree:
        raise GitError(f"git merge-tree failed: {done.stderr.decode(errors='replace').strip()}")
    stages = _parse_stages(lines)
    is_clean = done.returncode == 0
    if changelogs := _merge_changelogs(git, stages):
        tree = overlay_tree(git, tree, changelogs)
        stages = {path: sides for path, sides in stages.items() if path not in changelogs}
        is_clean = not stages
    _remember_tree(tree, tree)
    return tree, stages, is_clean


def _parse_stages(lines: list[str]) -> dict[str, Stages]:
    """Group the conflict lines of `git merge-tree` by path, and then by stage number."""
    stages: dict[str, Stages] = defaultdict(dict)
    for line in filter(None, lines):
        summary, _, path = line.partition("\t")
        mode, name, stage = summary.split()
        stages[path][stage] = TreeEntry(mode, name)
    return stages


def _merge_changelogs(git: Git, stages: Mapping[str, Stages]) -> dict[str, TreeEntry]:
    """Return the merged version of each changelog in conflict to which both sides only added."""
    entries = {}
    for path, sides in stages.items():
        if not (is_changelog(path) and is_edited_by_both(sides)):
            continue
        if (merged := merge_changelog(git, *read_versions(git, sides))) is not None:
            blob = git.run("hash-object", "-w", "--stdin", stdin=merged)
            entries[path] = TreeEntry(sides[OURS].mode, blob)
    return entries


def is_edited_by_both(sides: Stages) -> bool:
    """Tell whether a conflict is only about the content of a file that both sides have."""
    modes = {side.mode for side in sides.values()}
    return sides.keys() >= {OURS, THEIRS} and len(modes) == 1 and modes.issubset(FILE_MODES)


def read_versions(git: Git, sides: Stages) -> tuple[bytes, bytes, bytes]:
    """Return a file's content before, on our side and on theirs. A missing one is empty."""
    before, ours, theirs = (
        read_blob(git, sides[stage].object) if stage in sides else b""
        for stage in (BEFORE, OURS, THEIRS)
    )
    return before, ours, theirs


def read_blob(git: Git, name: str) -> bytes:
    """Return a blob's content, exactly as git stores it."""
    done = git.attempt("cat-file", "blob", name)
    if done.returncode:
        raise GitError(f"git cat-file failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def overlay(git: Git, commit: str, entries: Mapping[str, TreeEntry]) -> str:
    """Return a child of `commit` with these entries put in, or removed where they are absent.

    With no entries, return `commit` itself.
    """
    if not entries:
        return commit
    return _helper_commit(git, overlay_tree(git, commit, entries), commit)


def overlay_tree(git: Git, tree: str, entries: Mapping[str, TreeEntry]) -> str:
    """Return the id of `tree` with these entries put in, or removed where they are absent."""
    # Removals go first, since a file may give way to a folder of the same name.
    ordered = sorted(entries.items(), key=lambda item: item[1].exists)
    lines = "".join(f"{entry.mode} {entry.object}\t{path}\0" for path, entry in ordered)
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": str(Path(folder) / "index")}
        git.run("read-tree", "--no-sparse-checkout", tree, env=index)
        git.run("update-index", "-z", "--index-info", stdin=os.fsencode(lines), env=index)
        return git.run("write-tree", env=index)


def store_file(git: Git, path: str, content: bytes, executable: bool) -> TreeEntry:
    """Store `content` as a blob, through git's filters for `path`, and return its tree entry."""
    name = git.run("hash-object", "-w", "--stdin", f"--path={path}", stdin=content)
    return TreeEntry("100755" if executable else "100644", name)


def changes(git: Git, before: str, after: str) -> list[Change]:
    """Return the files that differ between two revisions. Renames are not detected."""
    if OBJECT_ID.fullmatch(before) and OBJECT_ID.fullmatch(after):
        return list(_cached_changes(git, before, after))
    return _changes(git, before, after)


def _changes(git: Git, before: str, after: str) -> list[Change]:
    """Ask git, with no cache, which files differ between two revisions."""
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", before, after)
    found = []
    for summary, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old, new, _ = summary.removeprefix(":").split()
        found.append(Change(path, TreeEntry(old_mode, old), TreeEntry(new_mode, new)))
    return found


_cached_changes = lru_cache(maxsize=32)(_changes)


def trees(git: Git, *commits: str) -> list[str]:
    """Return the id of each commit's tree, in order."""
    found = [_known_trees.get(commit.removesuffix("^{tree}"), "") for commit in commits]
    if not all(found):
        found = git.run("rev-parse", *(f"{commit}^{{tree}}" for commit in commits)).split()
        for commit, tree in zip(commits, found, strict=True):
            _remember_tree(commit, tree)
    return found


def diff(git: Git, before: str, after: str, *options: str, limit_bytes: int | None = None) -> bytes:
    """Return the patch between two commits, or only its first `limit_bytes`."""
    args = ["-c", "core.quotePath=false", "diff-tree", "-pM", *options, before, after]
    began = time.monotonic()
    with subprocess.Popen(
        ["git", *args],
        cwd=git.root,
        env=git.env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as process:
        assert process.stdout
        patch = process.stdout.read(-1 if limit_bytes is None else limit_bytes)
        is_cut_off = len(patch) == limit_bytes
        if is_cut_off:
            process.kill()
    log_git_command(args, git.root, process.returncode, began)
    if process.returncode and not is_cut_off:
        raise GitError(f"git no longer has commit {before[:8]} or {after[:8]}.")
    return patch


def printable_path(path: str) -> str:
    """Return the path with bytes that are not UTF-8 replaced, so that the log can hold it."""
    return os.fsencode(path).decode(errors="replace")


def _remember_tree(name: str, tree: str) -> None:
    """Cache the tree of the object `name`, provided that both are full object ids."""
    if len(_known_trees) > MAX_KNOWN_TREES:
        _known_trees.clear()
        _sole_parents.clear()
    if OBJECT_ID.fullmatch(name) and OBJECT_ID.fullmatch(tree):
        _known_trees[name] = tree
        _known_trees[tree] = tree


def _fork_at(base: str, sides: list[str]) -> bool:
    """Tell whether the `sides` are known to be separate straight lines of commits from `base`."""
    children = {_child_of(base, commit) for commit in sides}
    return len(children - {None}) == len(sides)


def _child_of(base: str, descendant: str) -> str | None:
    """Return the child of `base` that leads to `descendant`, if this process made that line."""
    commit: str | None = descendant
    while commit and _sole_parents.get(commit) != base:
        commit = _sole_parents.get(commit)
    return commit


def _helper_commit(git: Git, tree: str, parent: str) -> str:
    """Commit `tree` on `parent` with a fixed author and date, so that the id repeats."""
    return git.run("commit-tree", tree, "-p", parent, "-m", "factory", env=_FIXED_AUTHORSHIP)


def staged_against(checkout: Git, commit: str) -> set[str]:
    """Return the paths at which the checkout's index differs from `commit`."""
    options = ("--cached", "--name-only", "--ignore-submodules=none", "-z")
    return set(checkout.fields("diff-index", *options, commit, "--"))

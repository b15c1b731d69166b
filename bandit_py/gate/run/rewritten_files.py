"""Finds the tracked files that a check rewrote in its workspace, and shows how."""

import difflib
import filecmp
import os
from collections.abc import Iterable
from pathlib import Path

from bandit_py.core.text import clip
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.system import disk
from bandit_py.system.git import commits
from bandit_py.system.workspace.workspace import Workspace

MAX_SHOWN_FILES = 20
MAX_COMPARED_BYTES = 200_000
MAX_DIFF_CHARACTERS = 6_000


def rewritten_files(workspace: Workspace) -> set[str]:
    """List the tracked files whose content or mode changed, or that are gone, since `setup`."""
    differing = set(workspace.files.list_files("--modified", "--deleted", "--deduplicate"))
    altered = set(workspace.additions().altered)
    again = {path for path in altered if not _same(workspace.path / path, workspace.altered / path)}
    return (differing - altered) | again


def rewrite_diff(tree: CommitFiles, workspace: Workspace, paths: list[str]) -> str:
    """Show how these files of the workspace differ from the commit's."""
    diffs = ("\n".join(_diff(tree, workspace, path)) for path in paths[:MAX_SHOWN_FILES])
    return clip("\n".join(diffs), MAX_DIFF_CHARACTERS)


def _same(first: Path, second: Path) -> bool:
    """Tell whether two paths are equal links, equal files, or both missing."""
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() and second.is_symlink() and first.readlink() == second.readlink()
    if first.is_file() and second.is_file():
        return filecmp.cmp(first, second, shallow=False)
    return not (first.exists() or second.exists())


def _diff(tree: CommitFiles, workspace: Workspace, path: str) -> Iterable[str]:
    """Return the lines of one file's diff from the commit, or a sentence where no diff fits."""
    file = workspace.path / path
    name = commits.printable_path(path)
    if not os.path.lexists(file):
        return [f"{name} was deleted."]
    is_plain = disk.is_direct(workspace.path, path) and not file.is_symlink() and file.is_file()
    if not (is_plain and os.access(file, os.R_OK)) or file.stat().st_size > MAX_COMPARED_BYTES:
        return [f"{name} was replaced."]
    old = tree.text(path) or ""
    new = file.read_bytes().decode("utf-8-sig", errors="replace")
    if "\0" in old + new or len(old) > MAX_COMPARED_BYTES:
        return [f"{name} was replaced."]
    if old == new:
        return [f"{name} was given the mode {file.stat().st_mode & 0o777:o}."]
    lines = (old.split("\n"), new.split("\n"))
    return difflib.unified_diff(*lines, f"a/{name}", f"b/{name}", lineterm="")

"""Reads a commit's files without a checkout."""

import posixpath
from collections.abc import Iterable, Mapping
from functools import cached_property, lru_cache

from bandit_py.system.git.commits import Change, TreeEntry
from bandit_py.system.git.repository import OBJECT_ID, Git

LINK_MODE = "120000"
SUBMODULE_MODE = "160000"

MAX_TEXT_BYTES = 8_000_000
MAX_CACHED_TEXT_BYTES = 200_000
MAX_LISTINGS = 8
# One gate's candidate is the next one's base, and an id names the same files in any repository.
_listings: dict[str, dict[str, TreeEntry]] = {}


class CommitFiles:
    """Lists and reads the files of one commit, straight from git's objects."""

    def __init__(self, git: Git, commit: str, overrides: Mapping[str, bytes] | None = None) -> None:
        """Open a commit. `overrides` gives contents, by path, to read in place of its own."""
        self.git = git
        self.commit = commit
        self.unread: set[str] = set()  # The files that were asked for, and are too large.
        self._overrides = overrides or {}

    @cached_property
    def files(self) -> dict[str, TreeEntry]:
        """Return the mode and object id of every file in the commit, by path."""
        files = _listings.get(self.commit)
        if files is None:
            files = dict(map(_parse_tree_row, self.git.fields("ls-tree", "-rz", self.commit)))
            _cache_listing(self.commit, files)
        return files

    def changed_by(self, commit: str, changes: list[Change]) -> "CommitFiles":
        """Return the files of `commit`, worked out from these and `changes` with no new listing."""
        tree = CommitFiles(self.git, commit)
        tree.files = self.files | {change.path: change.after for change in changes}
        for path in (change.path for change in changes if not change.after.exists):
            del tree.files[path]
        _cache_listing(commit, tree.files)
        return tree

    def text(self, path: str) -> str | None:
        """Read a file, or the one that it links to. None if it is missing or too large."""
        if path in self._overrides:
            return self._overrides[path].decode(errors="replace")
        entry = self.files.get(self.target(path) or path)
        if entry is None:
            return None
        if _size(self.git, entry.object) > MAX_TEXT_BYTES:
            self.unread.add(path)
        return _text(self.git, entry.object)

    def exact_text(self, path: str) -> str | None:
        """Read a regular file. None if it is missing, too large or not UTF-8."""
        text = self.text(path)
        if text and "\N{REPLACEMENT CHARACTER}" in text:
            try:
                self.git.attempt("cat-file", "blob", self.files[path].object).stdout.decode()
            except UnicodeDecodeError:
                return None
        return text

    def target(self, path: str) -> str | None:
        """Return the path that a symbolic link points to, or None if `path` is not a link."""
        entry = self.files.get(path)
        if entry is None or entry.mode != LINK_MODE:
            return None
        return posixpath.normpath(posixpath.join(path, "..", _text(self.git, entry.object) or ""))

    def has(self, path: str) -> bool:
        """Tell whether the commit has a file or a folder at this path."""
        return path in self.files or any(name.startswith(f"{path}/") for name in self.files)

    def mentioning(self, pattern: str) -> list[str]:
        """Return the files that have a line matching this extended regular expression."""
        found = self.git.ask("grep", "-lzE", "-e", pattern, self.commit) or ""
        return [row.partition(":")[2] for row in found.split("\0") if row]


@lru_cache(maxsize=32_768)  # Nearly every row was in the last tree too.
def _parse_tree_row(row: str) -> tuple[str, TreeEntry]:
    """Parse one row of `git ls-tree` into its path and entry."""
    about, path = row.split("\t", 1)
    mode, _kind, object_id = about.split()
    return path, TreeEntry(mode, object_id)


def sizes(git: Git, objects: Iterable[str]) -> dict[str, int]:
    """Return the size of each of these objects that the repository has."""
    listing = "".join(f"{name}\n" for name in objects).encode()
    rows = git.run("cat-file", "--batch-check", stdin=listing).splitlines()
    return {row[0]: int(row[2]) for row in map(str.split, rows) if len(row) == 3}


@lru_cache(maxsize=4096)
def _size(git: Git, blob: str) -> int:
    """Return a blob's size in bytes, or 0 if the repository lacks it."""
    return sizes(git, [blob]).get(blob, 0)


def _text(git: Git, blob: str) -> str | None:
    """Return a blob's text, or None if it is too large or unreadable. Small ones are cached."""
    size = _size(git, blob)
    if size > MAX_TEXT_BYTES:
        return None
    return _read(git, blob) if size > MAX_CACHED_TEXT_BYTES else _read_cached(git, blob)


@lru_cache(maxsize=256)
def _read_cached(git: Git, blob: str) -> str | None:
    """Return a blob's text, asking git only the first time."""
    return _read(git, blob)


def _read(git: Git, blob: str) -> str | None:
    """Return a blob decoded as UTF-8, or None if git cannot read it."""
    done = git.attempt("cat-file", "blob", blob)
    return None if done.returncode else done.stdout.decode("utf-8-sig", errors="replace")


def _cache_listing(commit: str, files: dict[str, TreeEntry]) -> None:
    """Keep a commit's listing among the newest few, unless `commit` is a name that can move."""
    if OBJECT_ID.fullmatch(commit):
        _listings[commit] = files
        for old in list(_listings)[:-MAX_LISTINGS]:
            _listings.pop(old, None)

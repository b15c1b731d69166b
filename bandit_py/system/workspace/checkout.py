"""A folder that git fills and reads through a repository elsewhere and an index of its own.

The `.git` inside is for agents and checks, and is put back as new each time. No hook or setting
that they leave in it is ever run.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace import inner_git
from bandit_py.system.workspace.refs import Target

BYTECODE = ("__pycache__/", "*.pyc")
# Never a part of anybody's work, even where no .gitignore says so.
LITTER = (
    *(*BYTECODE, ".pytest_cache/", ".mypy_cache/", ".ruff_cache/"),
    *("node_modules", ".venv", ".DS_Store", "/.bandit/"),
)
# The user's choices for their own checkout, which would make this one partial or stale.
_PLAIN_INDEX = {
    "core.sparseCheckout": "false",
    "core.splitIndex": "false",
    "core.fsmonitor": "false",
    "core.untrackedCache": "false",
    "core.ignoreStat": "false",
    "core.trustCtime": "true",
    "core.checkStat": "default",
    "core.safecrlf": "false",
    "core.symlinks": "true",
    "submodule.recurse": "false",
}
_EXACT_CASE = ("-c", "core.ignoreCase=false")
GITLINK = "160000"


@dataclass(frozen=True)
class IndexEntry:
    mode: str
    object: str
    is_sparse: bool  # A sparse checkout keeps it off the disk.


class Checkout:
    """Patterns are those of .gitignore."""

    def __init__(self, source: Git, path: Path, index: Path) -> None:
        self.source, self.path, self.index = source, path, index
        place = {
            "GIT_DIR": str(source.git_dir),
            "GIT_WORK_TREE": str(path),
            "GIT_INDEX_FILE": str(index),
        }
        self._git = source.moved(path, place)
        self._conversions = index.with_suffix(".conversions")

    @property
    def exists(self) -> bool:
        return self.index.exists() and not self.path.is_symlink() and self.path.is_dir()

    @property
    def ignores_case(self) -> bool:
        return self.index.with_name(self.index.name.upper()).exists()

    def fill(self, commit: str, spare: Sequence[str], target: Target | None = None) -> None:
        is_new = not self.exists
        for leftover in (self.path, self.index) if is_new else ():
            disk.remove(leftover)
        for folder in (self.path, self.index.parent):
            folder.mkdir(parents=True, exist_ok=True)
        self._unlock()
        self._git.run(*self._options(), "read-tree", "--reset", "-u", commit)
        settings = inner_git.file_settings(self.source)
        conversions = self._describe_conversions(settings)
        if not is_new:
            self._run_fully("clean", "-ffdxq", *_excluding(spare))
            if disk.content(self._conversions) != conversions:
                # Git leaves an unchanged file as the earlier filters and line endings wrote it.
                self.index.unlink()
                self._git.run(*self._options(), "read-tree", "--reset", "-u", commit)
        disk.lay_out(str(self._conversions), conversions)
        own = self.path / ".git"
        inner_git.write(own, self.source, commit, target, settings | self._settings(), LITTER)
        shutil.copy2(self.index, own / "index")

    def entries(self) -> dict[str, IndexEntry]:
        return _parse_entries(self.list_files("--stage", "-t"))

    def inner_entries(self) -> dict[str, IndexEntry] | None:
        """Read the index of the `.git` inside, unless that was broken or made anew."""
        own = self.path / ".git"
        if not (disk.is_file(own / "index") and disk.is_file(own / "objects/info/alternates")):
            return None
        place = {"GIT_INDEX_FILE": str(own / "index")}
        done = self._git.attempt(*self._options(), "ls-files", "-z", "--stage", "-t", env=place)
        if done.returncode:
            return None
        return _parse_entries(os.fsdecode(done.stdout).split("\0")[:-1])

    def list_files(self, *options: str, patterns: Iterable[str] = ()) -> list[str]:
        return self._run_fully("ls-files", "-z", *options, *_excluding(patterns)).split("\0")[:-1]

    def tracked(self, patterns: Sequence[str]) -> list[str]:
        """The mode, blob and path of each tracked file that matches."""
        return self.list_files("--stage", "--ignored", "--cached", patterns=patterns)

    def changed(self, leave_out: Sequence[str]) -> list[str]:
        kinds = ("--deleted", "--modified", "--others", "--deduplicate", "--exclude-standard")
        paths = self.list_files(*kinds, patterns=leave_out)
        # What lay in a folder that is now a link leaves the index when the link enters it.
        return [path for path in paths if disk.is_direct(self.path, path)]

    def untracked_by_exact_case(self, leave_out: Sequence[str]) -> list[str]:
        """List the new files, with those whose name differs from a tracked one only in case."""
        options = ("-z", "--others", "--exclude-standard", *_excluding(leave_out))
        return self._run_fully(*_EXACT_CASE, "ls-files", *options).split("\0")[:-1]

    def stage(self, paths: Iterable[str]) -> None:
        # A tracked file that became a folder, or the reverse, has to leave the index first.
        ordered = sorted(paths, key=lambda path: (os.path.lexists(self.path / path), path))
        self._update_index(ordered, "--add", "--remove", "--replace")

    def untrack(self, paths: Iterable[str]) -> None:
        self._update_index(paths, "--force-remove")

    def write_tree(self) -> str:
        self._unlock()
        place = {"GIT_INDEX_FILE": str(self.index)}
        return self.source.run(*self._options(), "write-tree", env=place)

    def _update_index(self, paths: Iterable[str], *options: str) -> None:
        listing = os.fsencode("".join(f"{path}\0" for path in paths))
        self._unlock()
        if listing:
            self._run_fully(*_EXACT_CASE, "update-index", *options, "-z", "--stdin", stdin=listing)

    def _run_fully(self, *args: str, stdin: bytes = b"") -> str:
        """Git skips a folder that it cannot read with only a warning, and fails on a pipe."""
        done = self._git.attempt(*self._options(), *args, stdin=stdin)
        if not (done.returncode or b"Permission denied" in done.stderr):
            return os.fsdecode(done.stdout)
        disk.make_readable(self.path)
        return self._git.run(*self._options(), *args, stdin=stdin)

    def _settings(self) -> dict[str, str]:
        """Describe this folder's disk, since the project's config describes the project's."""
        # Git never makes an index executable, so only a disk without modes shows it so.
        lacks_modes = self.index.exists() and self.index.stat().st_mode & stat.S_IXUSR
        return _PLAIN_INDEX | {
            "core.fileMode": "false" if lacks_modes else "true",
            "core.ignoreCase": "true" if self.ignores_case else "false",
        }

    def _options(self) -> list[str]:
        return [word for key, to in self._settings().items() for word in ("-c", f"{key}={to}")]

    def _describe_conversions(self, settings: dict[str, str]) -> bytes:
        """Gather what decides how a stored file is written to disk."""
        private = inner_git.private_rules(self.source, "attributes")
        return ascii((settings, private, self.tracked([".gitattributes"]))).encode()

    def _unlock(self) -> None:
        """A workspace has one user at a time, so a lock is what a killed git left."""
        Path(f"{self.index}.lock").unlink(missing_ok=True)


def exactly(path: str) -> str:
    """The pattern for this path alone."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.removesuffix("/"))


def _parse_entries(lines: Iterable[str]) -> dict[str, IndexEntry]:
    entries = {}
    for line in lines:
        fields, path = line.split("\t", 1)
        tag, mode, object_id, _ = fields.split()
        entries[path] = IndexEntry(mode, object_id, is_sparse=tag == "S")
    return entries


def _excluding(patterns: Iterable[str]) -> list[str]:
    return [f"--exclude={pattern}" for pattern in patterns]

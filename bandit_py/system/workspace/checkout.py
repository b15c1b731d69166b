"""A folder that git fills and reads through a repository elsewhere and an index of its own.

The `.git` inside is for agents and checks, and is put back as new each time. No hook or setting
that they leave in it is ever run.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace import inner_git
from bandit_py.system.workspace.refs import Target

BYTECODE = ("__pycache__/", "*.pyc")
# Never a part of anybody's work, even where no .gitignore says so.
NEVER_COMMITTED = (
    *BYTECODE,
    ".pytest_cache/",
    ".mypy_cache/",
    ".ruff_cache/",
    "node_modules",
    ".venv",
    ".DS_Store",
    "/.bandit/",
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
# An index of these versions holds each path whole. Version 4 shortens them.
_WHOLE_PATH_HEADERS = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")


class IndexEntry(NamedTuple):
    """A file in a git index: its mode, and the id of its blob."""

    mode: str
    object: str
    is_sparse: bool  # A sparse checkout keeps it off the disk.


class Checkout:
    """The files at `path`, tracked through the repository `source` and a separate `index`.

    Patterns given to its methods are written as in .gitignore.
    """

    def __init__(self, source: Git, path: Path, index: Path) -> None:
        self.source = source
        self.path = path
        self.index = index
        env = {
            "GIT_DIR": str(source.git_dir),
            "GIT_WORK_TREE": str(path),
            "GIT_INDEX_FILE": str(index),
        }
        self._git = source.in_folder(path, env)
        self._conversions = index.with_suffix(".conversions")

    @property
    def exists(self) -> bool:
        """Tell whether both the folder and its index are on disk."""
        return self.index.exists() and not self.path.is_symlink() and self.path.is_dir()

    @property
    def ignores_case(self) -> bool:
        """Tell whether the file system treats names that differ only in case as the same."""
        return self.index.with_name(self.index.name.upper()).exists()

    def fill(self, commit: str, spare: Sequence[str], target: Target | None = None) -> None:
        """Reset the folder to `commit`, keeping only the untracked files that match `spare`.

        The `.git` inside is written anew, with branches and tags if a `target` is given.
        """
        is_new = not self.exists
        if is_new:
            disk.remove(self.path)
            disk.remove(self.index)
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
        inner_git.write(
            own, self.source, commit, target, settings | self._settings(), NEVER_COMMITTED
        )
        shutil.copy2(self.index, own / "index")

    def entries(self) -> dict[str, IndexEntry]:
        """Return the entries of the factory's own index, by path."""
        return _parse_entries(self.list_files("--stage", "-t"))

    def inner_entries(self) -> dict[str, IndexEntry] | None:
        """Return the index entries of the agent's `.git`.

        Return None if that was broken or replaced, or if its index is still a copy of ours.
        """
        own = self.path / ".git"
        if not (disk.is_file(own / "index") and disk.is_file(own / "objects/info/alternates")):
            return None
        if os.access(own / "index", os.R_OK) and disk.is_same(own / "index", self.index):
            return None
        env = {"GIT_INDEX_FILE": str(own / "index")}
        done = self._git.attempt(*self._options(), "ls-files", "-z", "--stage", "-t", env=env)
        if done.returncode:
            return None
        return _parse_entries(os.fsdecode(done.stdout).split("\0")[:-1])

    def list_files(self, *options: str, patterns: Iterable[str] = ()) -> list[str]:
        """Return the output of `git ls-files` with these options and `--exclude` patterns."""
        return self._run_fully("ls-files", "-z", *options, *_excluding(patterns)).split("\0")[:-1]

    def tracked(self, patterns: Sequence[str]) -> list[str]:
        """Return the `git ls-files --stage` line of each tracked file that matches a pattern."""
        return self.list_files("--stage", "--ignored", "--cached", patterns=patterns)

    def changed(self, leave_out: Sequence[str]) -> list[str]:
        """List the deleted, modified and new paths, less new ones ignored or in `leave_out`."""
        kinds = ("--deleted", "--modified", "--others", "--deduplicate", "--exclude-standard")
        paths = self.list_files(*kinds, patterns=leave_out)
        # What lay in a folder that is now a link leaves the index when the link enters it.
        return [path for path in paths if disk.is_direct(self.path, path)]

    def untracked_by_exact_case(self, leave_out: Sequence[str]) -> list[str]:
        """List the new files, with those whose name differs from a tracked one only in case."""
        options = ("-z", "--others", "--exclude-standard", *_excluding(leave_out))
        return self._run_fully(*_EXACT_CASE, "ls-files", *options).split("\0")[:-1]

    def stage(self, paths: Iterable[str]) -> None:
        """Update the index to match the disk at these paths, whether added, changed or deleted."""
        # A tracked file that became a folder, or the reverse, has to leave the index first.
        ordered = sorted(paths, key=lambda path: (os.path.lexists(self.path / path), path))
        self._update_index(ordered, "--add", "--remove", "--replace")

    def untrack(self, paths: Iterable[str]) -> None:
        """Remove the paths from the index, and leave their files on disk."""
        self._update_index(paths, "--force-remove")

    def write_tree(self) -> str:
        """Store the index as a tree in the source repository, and return the tree's id."""
        self._unlock()
        env = {"GIT_INDEX_FILE": str(self.index)}
        return self.source.run(*self._options(), "write-tree", env=env)

    def _update_index(self, paths: Iterable[str], *options: str) -> None:
        """Run `git update-index` with these options on the paths, if there are any."""
        listing = os.fsencode("".join(f"{path}\0" for path in paths))
        self._unlock()
        if listing:
            self._run_fully(*_EXACT_CASE, "update-index", *options, "-z", "--stdin", stdin=listing)

    def _run_fully(self, *args: str, stdin: bytes = b"") -> str:
        """Run git and return its output. If it fails, make the files readable and retry once.

        Git skips a folder that it cannot read with only a warning, and fails on a pipe.
        """
        done = self._git.attempt(*self._options(), *args, stdin=stdin)
        if not (done.returncode or b"Permission denied" in done.stderr):
            return os.fsdecode(done.stdout)
        disk.make_readable(self.path)
        return self._git.run(*self._options(), *args, stdin=stdin)

    def _settings(self) -> dict[str, str]:
        """Return the git settings that suit this folder's disk, which may not be the project's."""
        # Git never makes an index executable, so only a disk without modes shows it so.
        lacks_modes = self.index.exists() and self.index.stat().st_mode & stat.S_IXUSR
        return _PLAIN_INDEX | {
            "core.fileMode": "false" if lacks_modes else "true",
            "core.ignoreCase": "true" if self.ignores_case else "false",
        }

    def _options(self) -> list[str]:
        """Return this folder's git settings as `-c` arguments."""
        return [word for key, to in self._settings().items() for word in ("-c", f"{key}={to}")]

    def _describe_conversions(self, settings: dict[str, str]) -> bytes:
        """Return a record of the settings and attributes that decide how git writes files out."""
        private = inner_git.private_rules(self.source, "attributes")
        return ascii((settings, private, self._attribute_files())).encode()

    def _attribute_files(self) -> list[str]:
        """Return the index line of each tracked `.gitattributes`. Many projects have none."""
        index = self.index.read_bytes()
        if index.startswith(_WHOLE_PATH_HEADERS) and b".gitattributes" not in index.lower():
            return []
        return self.tracked([".gitattributes"])

    def _unlock(self) -> None:
        """Delete the index's lock file. A workspace has one user, so a killed git left it."""
        Path(f"{self.index}.lock").unlink(missing_ok=True)


def exact_pattern(path: str) -> str:
    """Return a .gitignore pattern that matches this path and no other."""
    return "/" + re.sub(r"([\\*?\[ ])", r"\\\1", path.removesuffix("/"))


def _parse_entries(lines: Iterable[str]) -> dict[str, IndexEntry]:
    """Parse the output of `git ls-files --stage -t` into index entries by path."""
    entries = {}
    for line in lines:
        fields, path = line.split("\t", 1)
        tag, mode, object_id, _ = fields.split()
        entries[path] = IndexEntry(mode, object_id, is_sparse=tag == "S")
    return entries


def _excluding(patterns: Iterable[str]) -> list[str]:
    """Return an `--exclude` option of git for each pattern."""
    return [f"--exclude={pattern}" for pattern in patterns]

"""Keeps the results of `setup` among the project's package caches, and copies them out.

The sandbox hides the store. `factory clean` and the pruning of unused projects delete it with the
other caches, at any moment, so each copy is checked against the record of what was stored.
"""

import json
import logging
import os
import stat
import subprocess
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.sandbox import package_caches
from bandit_py.system.workspace import pruning
from bandit_py.system.workspace.pool import cache_folder
from bandit_py.system.workspace.setup_inputs import Reads, digest_of
from bandit_py.system.workspace.workspace import Workspace

MAX_RESULTS = 3
ATTEMPT = "attempt-"  # Starts the subject of a note on one run.

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SetupResult:
    """The record of one stored run of `setup`."""

    made: list[str]
    altered: list[str]
    reads: Reads
    reads_digest: str  # What the reads found.
    fingerprint: str  # Of the stored files.


class SetupStore:
    """A project's stored results, each under a key that stands for its inputs."""

    def __init__(self, root: Path) -> None:
        self.folder = package_caches.project_folder(root) / "setup.results"

    def find(self, key: str) -> SetupResult | None:
        """Return the record of the result under `key`, unless it is missing or damaged."""
        try:
            fields = json.loads((self.folder / key / "result.json").read_bytes())
            return SetupResult(**fields | {"reads": Reads(**fields["reads"])})
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def add(self, key: str, result: SetupResult, files: Path) -> None:
        """Move `files` into the store in one step, and drop the least recently used results.

        The caller must hold the project's setup lock.
        """
        draft = files.with_name("draft")
        draft.mkdir()
        files.rename(draft / "files")
        (draft / "result.json").write_text(json.dumps(asdict(result)))
        self.folder.mkdir(exist_ok=True)
        self._discard(self.folder / key)
        older = sorted(self.folder.glob("*/files"), key=lambda path: path.parent.stat().st_mtime)
        draft.rename(self.folder / key)
        while older and (len(older) >= MAX_RESULTS or pruning.is_too_large(self.folder)):
            self._discard(older.pop(0).parent)

    def copy_out(self, key: str, result: SetupResult, workspace: Workspace) -> bool:
        """Copy a result into the workspace. Return False, with nothing added, if that fails."""
        incoming = workspace.scratch / "setup"
        # `cp` makes reflinks where the disk has them, and never a hard link to its source.
        command = ["cp", "-a", str(self.folder / key / "files"), str(incoming)]
        try:
            copied = subprocess.run(command, capture_output=True)
            if copied.returncode:
                logger.debug("The result of setup was not copied: %r", copied.stderr[:500])
            if fingerprint(incoming) != result.fingerprint:
                # It may be damaged. If the disk is full instead, this makes room.
                self._discard(self.folder / key)
                return False
            move_files(incoming, workspace.path, result.made)
            disk.remove(workspace.altered)
            for name in result.altered:
                disk.place(incoming / name, workspace.altered, name)
                disk.place(incoming / name, workspace.path, name)
        finally:
            disk.remove(incoming)
        with suppress(OSError):
            os.utime(self.folder / key)
        return True

    def is_refused(self, subject: str) -> bool:
        """Tell whether `refuse` was called for this subject."""
        return (self.folder / f"{subject}.txt").exists()

    def refuse(self, subject: str, reason: str) -> None:
        """Remember, in a file that a person can read, that there is nothing to share."""
        logger.debug("The result of setup is not shared: %s", reason)
        with suppress(OSError):
            self.folder.mkdir(exist_ok=True)
            note = f"The result of setup is not shared: {reason}.\n"
            (self.folder / f"{subject}.txt").write_text(note, errors="replace")

    def refuse_attempt(self, attempt: str, reason: str) -> None:
        """Remember that one run gave nothing to store, and forget any earlier such run."""
        for note in self.folder.glob(f"{ATTEMPT}*.txt"):
            note.unlink(missing_ok=True)
        self.refuse(attempt, reason)

    def _discard(self, result: Path) -> None:
        """Delete a result's folder, if it exists."""
        pruning.discard(cache_folder(), [result])


def move_files(source: Path, destination: Path, names: list[str]) -> None:
    """Move the named files and folders from under one folder to the same places under another."""
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).rename(destination / name)


def fingerprint(top: Path) -> str:
    """Return a hash of the names, sizes and times of all under `top`. `cp -a` keeps them."""
    found: list[tuple[str, str]] = []
    for parent, folders, files in os.walk(top):
        for name in (*folders, *files):
            # Strings are used for speed, since an install has tens of thousands of files.
            path = f"{parent}/{name}"
            found.append((path.removeprefix(str(top)), _describe(path)))
    return digest_of(sorted(found))


def _describe(path: str) -> str:
    """Return a link's target, a file's mode, size and time of change, or nothing for a folder."""
    status = os.lstat(path)
    if stat.S_ISLNK(status.st_mode):
        return str(Path(path).readlink())
    if stat.S_ISDIR(status.st_mode):
        return ""
    return f"{status.st_mode} {status.st_size} {status.st_mtime_ns}"

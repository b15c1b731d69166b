"""Remembers how a check ran on a tree."""

import hashlib
import os
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from bandit_py.core.events.results import CheckRun
from bandit_py.core.luck import RunCounts
from bandit_py.gate.reports.report import Report
from bandit_py.gate.reports.runner_counts import RunnerCounts

# The tree is not all that a result depends on, so it goes stale; a red one soonest.
GREEN_SECONDS = 24 * 3600
RED_SECONDS = 30 * 60
MAX_ENTRIES = 500
MAX_BYTES = 32_000_000


@dataclass(frozen=True)
class CheckResult:
    """Everything that the gate knows about one check on one commit. The cache stores it."""

    run: CheckRun
    report: Report | None
    report_error: str | None
    broken: bool  # It could not start, or did not end.
    at: float  # When it ended, in seconds since the epoch.
    tally: RunnerCounts | None = None  # The runner's counts, where there is no report.
    lacks_coverage: bool = False
    is_undefined: bool = False  # It is a target, recipe or script that does not exist.
    target: str = ""  # A digest of the branches and tags in its workspace.
    rewritten: tuple[str, ...] = ()  # The tracked files that it changed.
    rewrote_change: bool = False  # Some are the candidate's own, and that makes it red.
    lacks_name: bool = False  # It says that a module or a name in the code is missing.
    does_not_build: bool = False  # It says that the code does not compile or load.
    counts: RunCounts = field(default_factory=RunCounts)  # Of all its recent runs on this tree.

    @property
    def green(self) -> bool:
        """Tell whether the check passed."""
        return self.run.green

    @property
    def is_fresh(self) -> bool:
        """Tell whether the result is recent enough to be reused."""
        return time.time() - self.at < (GREEN_SECONDS if self.green else RED_SECONDS)

    @property
    def recent_counts(self) -> RunCounts:
        """Return the counts, which outlast a red: a tree that failed once gets no clean slate."""
        return self.counts if time.time() - self.at < GREEN_SECONDS else RunCounts()

    def with_only_counts(self) -> "CheckResult":
        """Return a copy with nothing that the check printed, reported or wrote."""
        run = self.run.without_output()
        return CheckResult(run, None, None, False, self.at, target=self.target, counts=self.counts)


@dataclass(frozen=True)
class CheckCache:
    """Holds the newest results that fit its bounds."""

    folder: Path
    max_entries: int = MAX_ENTRIES
    max_bytes: int = MAX_BYTES

    def beside(self, name: str) -> "CheckCache":
        """Return a cache of its own for results that should not push these out."""
        return replace(self, folder=self.folder.with_name(f"{self.folder.name}-{name}"))

    def get(self, key: str) -> CheckResult | None:
        """Return the stored result however old it is, or None if it is missing or unreadable."""
        try:
            return _adapter().validate_json(zlib.decompress(self._path(key).read_bytes()))
        except (OSError, ValueError, zlib.error):
            return None

    def put(self, key: str, result: CheckResult) -> None:
        """Store the result if the disk allows. Without it, the check only runs again."""
        draft = self._path(f"{key} {os.getpid()} {threading.get_ident()}")
        with suppress(OSError, ValueError):
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_bytes(zlib.compress(_adapter().dump_json(result)))
                draft.replace(self._path(key))
            finally:
                draft.unlink(missing_ok=True)
                self._prune()

    def _prune(self) -> None:
        """Delete the oldest entries until the rest fit the limits on number and size."""
        entries = []
        for path in self.folder.iterdir():
            with suppress(FileNotFoundError):  # Another gate prunes too.
                status = path.stat()
                entries.append((status.st_mtime_ns, status.st_size, path))
        total = 0
        for number, (_, size, path) in enumerate(sorted(entries, reverse=True), 1):
            total += size
            if number > self.max_entries or total > self.max_bytes:
                path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        """Return the file that holds the entry with this key."""
        return self.folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()


@cache
def _adapter() -> TypeAdapter[CheckResult]:
    """Return the JSON converter for results, which is built on first use to keep start-up quick."""
    return TypeAdapter(CheckResult)

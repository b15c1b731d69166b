"""Remembers how a check ran on a tree."""

import hashlib
import threading
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pydantic import TypeAdapter

from bandit_py.core.results import CheckRun
from bandit_py.gate.reports import Report
from bandit_py.gate.tally import Tally

# The tree is not all that a result depends on, so it goes stale; a red one soonest.
GREEN_SECONDS = 24 * 3600
RED_SECONDS = 30 * 60


@dataclass(frozen=True)
class Result:
    run: CheckRun
    report: Report | None
    report_error: str | None
    broken: bool  # It could not start, or did not end.
    at: float
    tally: Tally | None = None  # Only where there is no report.
    lacks_coverage: bool = False
    is_undefined: bool = False  # It is a target, recipe or script that does not exist.

    @property
    def green(self) -> bool:
        return self.run.green

    @property
    def is_fresh(self) -> bool:
        return time.time() - self.at < (GREEN_SECONDS if self.green else RED_SECONDS)


@dataclass(frozen=True)
class Cache:
    folder: Path

    def get(self, key: str) -> Result | None:
        try:
            return _adapter().validate_json(self._path(key).read_bytes())
        except (OSError, ValueError):
            return None

    def put(self, key: str, result: Result) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self._path(f"{key} {threading.get_ident()}")
        draft.write_bytes(_adapter().dump_json(result))
        draft.replace(self._path(key))

    def _path(self, key: str) -> Path:
        return self.folder / hashlib.sha256(key.encode(errors="replace")).hexdigest()


@cache
def _adapter() -> TypeAdapter[Result]:
    return TypeAdapter(Result)

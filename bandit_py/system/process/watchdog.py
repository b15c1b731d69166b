"""Tells a stalled or overdue turn from one that is only quiet."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bandit_py.core.events.faults import Fault
from bandit_py.system.process import reaper

LOOKS_PER_STALL = 4
BUSY_SHARE_OF_A_CORE = 0.05  # An idle runtime's timers stay below this.


class Watchdog:
    """All times are seconds awake since the turn began. Files and CPU are read only in silence."""

    def __init__(
        self, workspace: Path, token: str, turn_seconds: float, stall_seconds: float
    ) -> None:
        self.silent_seconds = 0.0
        self._workspace = workspace
        self._token = token
        self._turn_seconds = turn_seconds
        self._stall_seconds = stall_seconds
        self._heard = True
        self._heard_at = self._alive_at = self._looked_at = 0.0
        self._files_since = time.time()
        self._cpu: dict[int, float] | None = None

    def hear(self) -> None:
        self._heard = True

    def check(self, seconds: float, is_waiting: bool = False) -> Fault | None:
        """`is_waiting` says that a tool call is open, which is no stall however long it takes."""
        if seconds >= self._turn_seconds:
            message = f"The turn reached its time limit of {self._turn_seconds:g} seconds."
            return Fault(kind="timeout", message=message)
        if self._heard or is_waiting:
            self._heard, self._cpu, self._files_since = False, None, time.time()
            self._heard_at = self._alive_at = self._looked_at = seconds
        self.silent_seconds = seconds - self._heard_at
        if seconds - self._looked_at < self._stall_seconds / LOOKS_PER_STALL:
            return None
        if self._look(seconds - self._looked_at):
            self._alive_at = seconds
        self._looked_at = seconds
        if seconds - self._alive_at < self._stall_seconds:
            return None
        message = f"No output, file change or busy process for {self._stall_seconds:g} seconds."
        return Fault(kind="stall", message=message)

    def _look(self, interval_seconds: float) -> bool:
        before, self._cpu = self._cpu, _cpu_seconds(self._token)
        since, self._files_since = self._files_since, time.time()
        if before is not None:
            spent = sum(max(0, used - before.get(pid, 0)) for pid, used in self._cpu.items())
            if spent > BUSY_SHARE_OF_A_CORE * interval_seconds:
                return True
        return _has_changed(self._workspace, since)


def _cpu_seconds(token: str) -> dict[int, float]:
    """By process, with that of the children it has waited for: a build is many short ones."""
    used = {}
    for process in reaper.marked(token):
        with suppress(psutil.Error):
            cpu = process.cpu_times()
            used[process.pid] = cpu.user + cpu.system + cpu.children_user + cpu.children_system
    return used


def _has_changed(workspace: Path, since: float) -> bool:
    for folder, _, files in os.walk(workspace):
        # The folder's own time shows a deletion.
        for name in (".", *files):
            with suppress(OSError):
                if Path(folder, name).lstat().st_ctime >= since:
                    return True
    return False

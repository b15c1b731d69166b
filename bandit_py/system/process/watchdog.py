"""Detects an agent's turn that has stalled or run out of time, and spares one that is quiet."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

from bandit_py.core.events.faults import Fault
from bandit_py.system.process import reaper

SAMPLES_PER_STALL = 4
BUSY_SHARE_OF_A_CORE = 0.05  # An idle runtime's timers stay below this.


class Watchdog:
    """Watches one turn of an agent for a timeout or a stall.

    All times are seconds since the turn began, less any that the machine slept. Files and CPU use
    are read only while the agent prints nothing.
    """

    def __init__(
        self, workspace: Path, token: str, turn_seconds: float, stall_seconds: float
    ) -> None:
        self.silent_seconds = 0.0
        self._workspace = workspace
        self._token = token
        self._turn_seconds = turn_seconds
        self._stall_seconds = stall_seconds
        self._has_new_output = True
        self._output_at = 0.0
        self._alive_at = 0.0
        self._sampled_at = 0.0
        self._files_since = time.time()
        self._cpu: dict[int, float] | None = None

    def note_output(self) -> None:
        """Record that the agent has just printed something."""
        self._has_new_output = True

    def check(self, seconds: float, is_waiting: bool = False) -> Fault | None:
        """Return a timeout or stall fault if the turn must end at `seconds`, or else None.

        `is_waiting` says that a tool call is open, which is no stall however long it takes.
        """
        if seconds >= self._turn_seconds:
            message = f"The turn reached its time limit of {self._turn_seconds:g} seconds."
            return Fault(kind="timeout", message=message)
        if self._has_new_output or is_waiting:
            self._restart_silence(seconds)
        self.silent_seconds = seconds - self._output_at
        if seconds - self._sampled_at < self._stall_seconds / SAMPLES_PER_STALL:
            return None
        if self._was_active(seconds - self._sampled_at):
            self._alive_at = seconds
        self._sampled_at = seconds
        if seconds - self._alive_at < self._stall_seconds:
            return None
        message = f"No output, file change or busy process for {self._stall_seconds:g} seconds."
        return Fault(kind="stall", message=message)

    def _restart_silence(self, seconds: float) -> None:
        """Count the agent's silence from `seconds`, and forget earlier readings."""
        self._has_new_output = False
        self._output_at = seconds
        self._alive_at = seconds
        self._sampled_at = seconds
        self._cpu = None
        self._files_since = time.time()

    def _was_active(self, interval_seconds: float) -> bool:
        """Tell whether the turn has used the CPU or changed a file since the last call."""
        before = self._cpu
        self._cpu = _cpu_seconds(self._token)
        since = self._files_since
        self._files_since = time.time()
        if before is not None:
            spent = sum(max(0, used - before.get(pid, 0)) for pid, used in self._cpu.items())
            if spent > BUSY_SHARE_OF_A_CORE * interval_seconds:
                return True
        return _has_changed(self._workspace, since)


def _cpu_seconds(token: str) -> dict[int, float]:
    """Return the CPU seconds of each process marked with `token`, and of its descendants, by pid.

    Children that it has waited for are included, since a build is many short processes.
    """
    used = {}
    for process in reaper.with_descendants(reaper.marked(token)):
        with suppress(psutil.Error):
            cpu = process.cpu_times()
            used[process.pid] = cpu.user + cpu.system + cpu.children_user + cpu.children_system
    return used


def _has_changed(workspace: Path, since: float) -> bool:
    """Tell whether any file or folder in the workspace has changed since that Unix time."""
    for folder, _, files in os.walk(workspace):
        # The folder's own time shows a deletion.
        for name in (".", *files):
            with suppress(OSError):
                if Path(folder, name).lstat().st_ctime >= since:
                    return True
    return False

"""Finds and ends processes by the token in their environment, never by name."""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress

import psutil

TERM_GRACE_SECONDS = 1.0
FIRST_POLL_SECONDS = 0.001
LONGEST_POLL_SECONDS = 0.02
MAX_SWEEPS = 5


def mark(token: str) -> dict[str, str]:
    """Return the environment variable that marks a process as belonging to `token`.

    The token is in the name, so a factory that runs inside a step keeps the outer mark too.
    """
    return {f"FACTORY_RUN_{token}": "1"}


def running_pids() -> frozenset[int]:
    """Return the ids of all processes on the machine."""
    return frozenset(psutil.pids())


def marked(token: str, spare: Collection[int] = ()) -> list[psutil.Process]:
    """Return the live processes that are marked with `token`, except the pids in `spare`."""
    (name,) = mark(token)
    found = []
    for pid in psutil.pids():
        if pid not in spare and pid != os.getpid():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if name in process.environ():
                    found.append(process)
    return found


def end_tree(leader: int, token: str, spare: Collection[int]) -> None:
    """End the process `leader`, its descendants, its group and all that is marked with `token`."""
    with suppress(psutil.Error):
        process = psutil.Process(leader)
        _end([process, *process.children(recursive=True)])
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    reap(token, spare)


def reap(token: str, spare: Collection[int] = ()) -> None:
    """End each process marked with `token`, and its descendants. Pids in `spare` are skipped."""
    # A process can fork between one sweep's look and its signal.
    for _ in range(MAX_SWEEPS):
        found = marked(token, spare)
        if not found:
            return
        for process in list(found):
            with suppress(psutil.Error):
                found += process.children(recursive=True)
        _end(found)


def wait_for(processes: list[psutil.Process], seconds: float) -> None:
    """Wait until all the processes have ended, or for `seconds` at most."""
    deadline = time.monotonic() + seconds
    pause = FIRST_POLL_SECONDS
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(2 * pause, LONGEST_POLL_SECONDS)


def _end(processes: list[psutil.Process]) -> None:
    """Send SIGTERM to the processes, and after a short wait SIGKILL to those that remain."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in processes:
            with suppress(psutil.Error):
                process.send_signal(number)
        wait_for(processes, TERM_GRACE_SECONDS)


def _is_alive(process: psutil.Process) -> bool:
    """Tell whether the process is still running and is no zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

"""Finds and ends processes by the token in their environment, never by name.

macOS shows no environment for Apple's own programs, such as `sh` and `make`. Those are found as
descendants of a marked process, or as orphans in a workspace.
"""

import os
import signal
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

TERM_GRACE_SECONDS = 1.0
FIRST_POLL_SECONDS = 0.001
LONGEST_POLL_SECONDS = 0.02
MAX_SWEEPS = 5
INIT_PID = 1
# On macOS, psutil raises SystemError for an environment or a command line that it cannot read.
UNREADABLE = (psutil.Error, OSError, SystemError)


def mark(token: str) -> dict[str, str]:
    """Return the environment variable that marks a process as belonging to `token`.

    The token is in the name, so a factory that runs inside a step keeps the outer mark too.
    """
    return {f"FACTORY_RUN_{token}": "1"}


def running_pids() -> frozenset[int]:
    """Return the ids of all processes on the machine."""
    return frozenset(psutil.pids())


def environment_of(process: psutil.Process) -> dict[str, str]:
    """Return the process's environment, which is empty if the system does not show it."""
    try:
        return process.environ()
    except UNREADABLE:
        return {}


def marked(
    token: str, spare: Collection[int] = (), workspace: Path | None = None
) -> list[psutil.Process]:
    """Return the live processes that are marked with `token`, except the pids in `spare`.

    An orphan that shows no environment counts as marked if it works inside `workspace`.
    """
    (name,) = mark(token)
    found = []
    for pid in psutil.pids():
        if pid not in spare and pid != os.getpid():
            with suppress(*UNREADABLE):
                process = psutil.Process(pid)
                names = environment_of(process)
                if name in names or (workspace and not names and _is_orphan_in(workspace, process)):
                    found.append(process)
    return found


def with_descendants(processes: list[psutil.Process]) -> list[psutil.Process]:
    """Return the processes and all their descendants, each once."""
    found = list(processes)
    for process in processes:
        with suppress(*UNREADABLE):
            found += process.children(recursive=True)
    return list(dict.fromkeys(found))


def end_tree(leader: int, token: str, spare: Collection[int], workspace: Path | None) -> None:
    """End the process `leader`, its descendants, its group and all that is marked with `token`."""
    with suppress(psutil.Error):
        _end(with_descendants([psutil.Process(leader)]))
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
    reap(token, spare, workspace)


def reap(token: str, spare: Collection[int] = (), workspace: Path | None = None) -> None:
    """End each process that `marked` finds with these arguments, and its descendants."""
    # A process can fork between one sweep's look and its signal.
    for _ in range(MAX_SWEEPS):
        found = marked(token, spare, workspace)
        if not found:
            return
        _end(with_descendants(found))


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


def _is_orphan_in(workspace: Path, process: psutil.Process) -> bool:
    """Tell whether the process works in the folder, and has neither a parent nor a terminal.

    A person's shell, or what their editor runs there, has one or the other.
    """
    return (
        process.ppid() == INIT_PID
        and Path(process.cwd()).is_relative_to(workspace)
        and not process.terminal()
    )


def _is_alive(process: psutil.Process) -> bool:
    """Tell whether the process is still running and is no zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False

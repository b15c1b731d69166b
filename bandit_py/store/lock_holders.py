"""Finds the processes that hold a lock. It asks the system, so a holder need not say who it is."""

import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from bandit_py.core.text import one_line

MAX_COMMAND_CHARACTERS = 200


def holders_of(lock_file: Path) -> list[psutil.Process]:
    """Return the processes that keep the file open, but none of other users or containers."""
    found = _having_open(lock_file, psutil.process_iter())
    # A process that waits for the lock opens the file too, but only for a moment.
    return _having_open(lock_file, found)


def is_suspended(process: psutil.Process) -> bool:
    """Tell whether the process is stopped, as by Ctrl+Z or a debugger."""
    with suppress(psutil.Error):
        return process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
    return False


def describe(process: psutil.Process) -> str:
    """Return the process's id for a message, with its command line if that can be read."""
    with suppress(psutil.Error, SystemError):  # psutil raises the second on macOS.
        command = one_line(shlex.join(process.cmdline()), MAX_COMMAND_CHARACTERS)
        return f"process {process.pid} ({command})"
    return f"process {process.pid}"


def _having_open(path: Path, processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    """Return those of the processes that have the file open."""
    wanted = str(path.resolve())
    found = []
    for process in processes:
        with suppress(psutil.Error, OSError):
            if any(file.path == wanted for file in process.open_files()):
                found.append(process)
    return found

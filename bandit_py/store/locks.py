"""File locks. The kernel drops one when its holder dies, so none is ever stale."""

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from bandit_py.core.errors import RefusedError
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.suspension import SUSPENSION

# A process that does not expect this signal ignores it, as one in another container would.
WAKE_SIGNAL = signal.SIGURG
POLL_SECONDS = 0.002
SILENT_WAIT_SECONDS = 2
MAX_WAIT_SECONDS = 30


class LockBusyError(RefusedError):
    """Another process holds the log's lock and does not let go."""


def lock_file(project: ProjectPaths, name: str) -> Path:
    """Return the path of the project's lock with this name."""
    return project.private_dir / f"{name}.lock"


@contextmanager
def log_lock(
    project: ProjectPaths, warn: Callable[[str], None] = lambda text: None
) -> Iterator[None]:
    """Hold the log's lock. Every command waits for it, so do nothing slow under it."""
    lock = _lock(project, "log")
    deadline = time.monotonic() + MAX_WAIT_SECONDS
    while True:
        with SUSPENSION.postponed():
            if _acquire(lock, SILENT_WAIT_SECONDS):
                try:
                    yield
                finally:
                    lock.release()
                return
        _report_wait(lock_file(project, "log"), deadline, warn)


@contextmanager
def sole_lock(project: ProjectPaths, name: str, refusal: str) -> Iterator[None]:
    """Hold the lock of something that runs once at a time. A second is refused at once."""
    lock = _lock(project, name)
    if not _acquire(lock, 0):
        raise RefusedError(refusal)
    try:
        yield
    finally:
        lock.release()


def daemon_lock(project: ProjectPaths) -> AbstractContextManager[None]:
    """Return the lock that the one daemon of a project holds while it runs.

    Take it under the log's lock, so that a test by `daemon_runs` is never in the way.
    """
    refusal = (
        "A daemon already runs for this project, and takes new cards by itself. "
        "Follow it with `factory events --follow`."
    )
    return sole_lock(project, "daemon", refusal)


def wake_daemon(project: ProjectPaths, pid: int) -> None:
    """Signal the running daemon that the log has new events.

    Its file watcher would find them too, but later, since a quick watcher is costly while idle.
    """
    if pid > 0 and pid != os.getpid() and daemon_runs(project):
        with suppress(OSError, OverflowError):
            os.kill(pid, WAKE_SIGNAL)


def daemon_runs(project: ProjectPaths) -> bool:
    """Tell whether a daemon runs for the project, by trying its lock."""
    try:
        with daemon_lock(project):
            return False
    except RefusedError:
        return True


def _lock(project: ProjectPaths, name: str) -> FileLock:
    """Return the project's lock with this name, not yet acquired."""
    project.private_dir.mkdir(exist_ok=True)
    # Earlier releases call flock on these files, which excludes only while the file stays.
    return FileLock(lock_file(project, name), preserve_lock_file=True, thread_local=False)


def _acquire(lock: FileLock, seconds: float) -> bool:
    """Try for up to `seconds` to take the lock, and tell whether that worked."""
    try:
        lock.acquire(timeout=seconds, poll_interval=POLL_SECONDS)
    except Timeout:
        return False
    return True


def _report_wait(path: Path, deadline: float, warn: Callable[[str], None]) -> None:
    """Say who holds the lock, and give up if it is suspended or the deadline has passed."""
    from bandit_py.store import lock_holders  # It loads psutil.

    found = lock_holders.holders_of(path)
    for process in filter(lock_holders.is_suspended, found):
        raise LockBusyError(
            f"The log is locked by {lock_holders.describe(process)}, which is suspended. "
            f"Continue it with `fg` in its terminal, or with: kill -CONT {process.pid}"
        )
    names = " or ".join(map(lock_holders.describe, found))
    if time.monotonic() > deadline:
        holder = names or "a process of another user or container"
        raise LockBusyError(
            f"The log is still locked by {holder} after {MAX_WAIT_SECONDS} seconds. If Ctrl+S "
            "stopped its terminal, press Ctrl+Q there. Otherwise try again, or end that process."
        )
    if names:
        warn(f"Waiting for the log, which is locked by {names}.")

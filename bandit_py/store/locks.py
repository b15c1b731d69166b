"""File locks. The kernel drops one when its holder dies, so none is ever stale."""

import fcntl
import os
import signal
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from bandit_py.core.errors import RefusedError
from bandit_py.store.project import Project

# A process that does not expect this signal ignores it, as one in another container would.
WAKE_SIGNAL = signal.SIGURG


@contextmanager
def log_lock(project: Project) -> Iterator[None]:
    project.vault.mkdir(exist_ok=True)
    with (project.vault / "log.lock").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def sole_lock(project: Project, name: str, refusal: str) -> Iterator[None]:
    """For what runs once at a time. A second is refused, and does not wait."""
    project.vault.mkdir(exist_ok=True)
    with (project.vault / f"{name}.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise RefusedError(refusal) from None
        yield


def daemon_lock(project: Project) -> AbstractContextManager[None]:
    """Take it under the log lock, so that a look by `daemon_runs` is never in the way."""
    refusal = (
        "A daemon already runs for this project, and takes new cards by itself. "
        "Follow it with `factory events --follow`."
    )
    return sole_lock(project, "daemon", refusal)


def wake_daemon(project: Project, pid: int) -> None:
    """Its watch would find the news too, but later: a quick watch is dear while idle."""
    if pid > 0 and pid != os.getpid() and daemon_runs(project):
        with suppress(OSError, OverflowError):
            os.kill(pid, WAKE_SIGNAL)


def daemon_runs(project: Project) -> bool:
    try:
        with daemon_lock(project):
            return False
    except RefusedError:
        return True

"""Starts a daemon in the background, stops it, and pauses its work."""

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.daemon.detached import DetachedDaemon
from bandit_py.store.locks import LockBusyError, daemon_runs, lock_file, log_lock

POLL_SECONDS = 0.05
CARD_POLL_SECONDS = 0.25
STOP_SECONDS = 120


def detach(factory: Factory, arguments: Sequence[str]) -> tuple[int, str]:
    """Start a background daemon with these `factory` arguments, and wait until it is running.

    Return its pid, and what it has printed so far.
    """
    factory.require_human()
    daemon = DetachedDaemon(factory.project, *arguments)
    while True:
        status = daemon.process.poll()
        with factory.store.locked() as state:
            if state.daemon and state.daemon.pid == daemon.process.pid:
                return state.daemon.pid, daemon.output()
        if status is not None:
            error_type = RefusedError if status == 1 else FactoryError
            raise error_type(daemon.output())
        time.sleep(POLL_SECONDS)


def stop(factory: Factory) -> bool:
    """End the daemon, even a suspended one or with a broken config. False if none was running."""
    try:
        factory.require_human()
    except LockBusyError:
        if not _continue_daemon(factory):
            raise
        factory.require_human()
    deadline = time.monotonic() + STOP_SECONDS
    signalled_pid = None
    was_running = False
    while True:
        with factory.store.locked() as state:
            if not daemon_runs(factory.project):
                return was_running
        was_running = True
        # A daemon that is still starting has not recorded its pid yet.
        if signalled_pid is None and state.daemon and _terminate(factory, state.daemon.pid):
            signalled_pid = state.daemon.pid
        if time.monotonic() > deadline:
            advice = (
                f"`kill -9 {signalled_pid}` ends it and loses nothing."
                if signalled_pid
                else "Try again."
            )
            raise RefusedError(f"The daemon still runs. {advice}")
        time.sleep(POLL_SECONDS)


def _terminate(factory: Factory, pid: int) -> bool:
    """Send `pid` SIGTERM if it holds the daemon's lock, and tell whether it did.

    The recorded pid may be another program's by now.
    """
    from bandit_py.store.lock_holders import holders_of  # It loads psutil.

    found = holders_of(lock_file(factory.project, "daemon"))
    if not found and is_running(factory):
        raise RefusedError("The daemon runs as another user or in a container. Stop it there.")
    if all(process.pid != pid for process in found):
        _continue_daemon(factory)
        return False
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
        os.kill(pid, signal.SIGCONT)
    return True


def _continue_daemon(factory: Factory) -> bool:
    """Let a suspended daemon run again. False if there is none."""
    from bandit_py.store.lock_holders import holders_of, is_suspended  # It loads psutil.

    suspended = list(filter(is_suspended, holders_of(lock_file(factory.project, "daemon"))))
    for process in suspended:
        with suppress(ProcessLookupError):
            os.kill(process.pid, signal.SIGCONT)
    return bool(suspended)


def is_running(factory: Factory) -> bool:
    """Tell whether a daemon runs for this project. The caller must not hold the log's lock."""
    with log_lock(factory.project):
        return daemon_runs(factory.project)


def wait_while_daemon_works(factory: Factory, number: int) -> bool:
    """Wait until the card is finished or held, and return True. False if the daemon ends first."""
    while True:
        with factory.store.locked() as state:
            if not state.card(number).is_active:
                return True
            if not daemon_runs(factory.project):
                return False
        time.sleep(CARD_POLL_SECONDS)


def pause(factory: Factory) -> None:
    """Record that a person has paused the factory's work."""
    with factory.transaction() as transaction:
        transaction.append(e.RunPaused(reason="a person asked for it", by="person"))


def resume(factory: Factory) -> None:
    """Record that the factory's work goes on after a pause."""
    with factory.transaction() as transaction:
        transaction.append(e.RunResumed())

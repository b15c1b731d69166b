"""Starts a daemon in the background, stops it, and pauses its work."""

import os
import signal
import time
from collections.abc import Sequence

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.daemon.detached import Detached
from bandit_py.store.locks import daemon_runs, log_lock

POLL_SECONDS = 0.05
CARD_POLL_SECONDS = 0.25
STOP_SECONDS = 120


def detach(factory: Factory, arguments: Sequence[str]) -> tuple[int, str]:
    """Once the daemon has taken the project: its pid, and what it has said so far."""
    factory.require_leave()
    daemon = Detached(factory.project, *arguments)
    while True:
        status = daemon.process.poll()
        with factory.store.locked() as state:
            if state.daemon and state.daemon.pid == daemon.process.pid:
                return state.daemon.pid, daemon.said()
        if status is not None:
            raise (RefusedError if status == 1 else FactoryError)(daemon.said())
        time.sleep(POLL_SECONDS)


def stop(factory: Factory) -> bool:
    """False if none was running. It works with a broken config too."""
    factory.require_leave()
    with factory.store.locked() as state:
        if not (state.daemon and daemon_runs(factory.project)):
            return False
        os.kill(pid := state.daemon.pid, signal.SIGTERM)
    deadline = time.monotonic() + STOP_SECONDS
    while is_running(factory):
        if time.monotonic() > deadline:
            raise RefusedError(f"The daemon still runs. `kill -9 {pid}` ends it and loses nothing.")
        time.sleep(POLL_SECONDS)
    return True


def is_running(factory: Factory) -> bool:
    with log_lock(factory.project):
        return daemon_runs(factory.project)


def leave_to_daemon(factory: Factory, number: int) -> bool:
    """Wait while a daemon may move the card. False if none is left to do so."""
    while True:
        with factory.store.locked() as state:
            if not state.card(number).is_active:
                return True
            if not daemon_runs(factory.project):
                return False
        time.sleep(CARD_POLL_SECONDS)


def pause(factory: Factory) -> None:
    with factory.session():
        factory.store.append(e.RunPaused(reason="a person asked for it", by="person"))


def resume(factory: Factory) -> None:
    with factory.session():
        factory.store.append(e.RunResumed())

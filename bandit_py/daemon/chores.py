"""Runs chores on threads. Each opens the log for itself, and records its own result."""

import threading
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pkgutil import resolve_name

from bandit_py.core import events as e
from bandit_py.core.chores import Chore
from bandit_py.core.errors import FactoryError
from bandit_py.core.faults import FaultError
from bandit_py.daemon.assignment import Site
from bandit_py.store.store import Store
from bandit_py.system.process import Leash

# By name, so that a feature that is not set up is not even loaded.
CHORES = {
    "deferrals": "deferrals:watch",
    "family": "family:tend",
    "survey": "surveys:survey",
    "measure": "surveys:read_on_schedule",
    "pulls": "pull_watch:watch",
    "refine": "refining:run_pass",
    "trial": "refining:end_trials",
}
PAUSE_SECONDS = 300  # After a chore has failed.


@dataclass(frozen=True)
class Duty:
    """What a chore may use."""

    site: Site
    store: Store
    leash: Leash
    subject: str

    def record(self, *events: e.Event) -> None:
        with self.store.locked():
            self.store.append(*events)


class Chores:
    def __init__(self, site: Site, warn: Callable[[str], None], wake: Callable[[], None]) -> None:
        self._site, self._warn, self._wake = site, warn, wake
        self._running: dict[str, tuple[Leash, threading.Thread]] = {}
        self._ended: list[str] = []
        self._failed_at: dict[Chore, float] = {}
        self._ended_at: dict[str, float] = {}

    def __bool__(self) -> bool:
        return bool(self._running)

    def collect(self) -> None:
        """Call it before the log is read, so that what has ended is seen with its result."""
        while self._ended:
            self._running.pop(self._ended.pop())[1].join()

    def start(self, due: Iterable[Chore], token: str) -> None:
        """Their processes carry the daemon's token, so that the next daemon can reap them."""
        for chore in due:
            is_resting = time.time() < self._failed_at.get(chore, 0) + PAUSE_SECONDS
            is_resting |= time.time() < self._ended_at.get(chore.name, 0) + chore.rest_seconds
            if chore.name not in self._running and not is_resting:
                leash = Leash(f"{token}_{chore.name}")
                thread = threading.Thread(target=self._run, args=(chore, leash), name=chore.name)
                self._running[chore.name] = leash, thread
                thread.start()

    def stop_all(self) -> None:
        for leash, _ in self._running.values():
            leash.stop.set()
        for _, thread in self._running.values():
            thread.join()

    def _run(self, chore: Chore, leash: Leash) -> None:
        try:
            with closing(Store(self._site.project, self._warn)) as store:
                run = resolve_name(f"bandit_py.daemon.{CHORES[chore.name]}")
                run(Duty(self._site, store, leash, chore.subject))
        except Exception as error:
            self._failed_at[chore] = time.time()
            if not isinstance(error, FactoryError | FaultError | OSError):
                traceback.print_exc()
            if not leash.stop.is_set():
                self._warn(f"{chore.name}: {error} It is tried again in five minutes.")
        finally:
            self._ended_at[chore.name] = time.time()
            self._ended.append(chore.name)
            self._wake()

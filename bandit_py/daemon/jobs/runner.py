"""Runs chores on threads. Each opens the log for itself, and records its own result."""

import threading
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from pkgutil import resolve_name

from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.schedule.jobs import Job
from bandit_py.steps.context import ProjectServices
from bandit_py.store.store import Store
from bandit_py.system.process.runner import CancelToken

# By name, so that a feature that is not set up is not even loaded.
JOBS = {
    "deferrals": "deferred_landings:watch",
    "family": "family:tend",
    "survey": "ledger:survey",
    "measure": "ledger:read_on_schedule",
    "pulls": "pull_requests:watch",
    "refine": "refiner:run_pass",
    "trial": "refiner:end_trials",
}
PAUSE_SECONDS = 300  # After a chore has failed.


@dataclass(frozen=True)
class JobContext:
    """What a chore may use."""

    services: ProjectServices
    store: Store
    cancel_token: CancelToken
    subject: str

    def record(self, *events: e.Event) -> None:
        with self.store.locked():
            self.store.append(*events)


class JobRunner:
    def __init__(
        self, services: ProjectServices, warn: Callable[[str], None], wake: Callable[[], None]
    ) -> None:
        self._services, self._warn, self._wake = services, warn, wake
        self._running: dict[str, tuple[CancelToken, threading.Thread]] = {}
        self._ended: list[str] = []
        self._failed_at: dict[Job, float] = {}
        self._ended_at: dict[str, float] = {}

    def __bool__(self) -> bool:
        return bool(self._running)

    def collect(self) -> None:
        """Call it before the log is read, so that what has ended is seen with its result."""
        while self._ended:
            self._running.pop(self._ended.pop())[1].join()

    def start(self, due: Iterable[Job], token: str) -> None:
        """Their processes carry the daemon's token, so that the next daemon can reap them."""
        for chore in due:
            is_resting = time.time() < self._failed_at.get(chore, 0) + PAUSE_SECONDS
            is_resting |= time.time() < self._ended_at.get(chore.name, 0) + chore.rest_seconds
            if chore.name not in self._running and not is_resting:
                cancel_token = CancelToken(f"{token}_{chore.name}")
                thread = threading.Thread(
                    target=self._run, args=(chore, cancel_token), name=chore.name
                )
                self._running[chore.name] = cancel_token, thread
                thread.start()

    def stop_all(self) -> None:
        for cancel_token, _ in self._running.values():
            cancel_token.stop.set()
        for _, thread in self._running.values():
            thread.join()

    def _run(self, chore: Job, cancel_token: CancelToken) -> None:
        try:
            with closing(Store(self._services.project, self._warn)) as store:
                run = resolve_name(f"bandit_py.daemon.jobs.{JOBS[chore.name]}")
                run(JobContext(self._services, store, cancel_token, chore.subject))
        except Exception as error:
            self._failed_at[chore] = time.time()
            if not isinstance(error, FactoryError | FaultError | OSError):
                traceback.print_exc()
            if not cancel_token.stop.is_set():
                self._warn(f"{chore.name}: {error} It is tried again in five minutes.")
        finally:
            self._ended_at[chore.name] = time.time()
            self._ended.append(chore.name)
            self._wake()

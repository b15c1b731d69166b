"""Runs jobs on threads. Each opens the log for itself, and records its own result."""

import logging
import threading
import time
import traceback
from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache
from pkgutil import resolve_name

from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.schedule.jobs import Job
from bandit_py.steps.context import ProjectServices
from bandit_py.store.store import Store
from bandit_py.system.process.runner import CancelToken

logger = logging.getLogger(__name__)

# By name, so that a feature that is not set up is not even loaded.
JOBS = {
    "deferrals": "deferred_landings:watch",
    "family": "family:sync_children",
    "issue_comments": "sources.issue_comments:tell",
    "issues": "sources.issues:look",
    "lasting": "lasting:check_target",
    "survey": "ledger:measure_landing",
    "measure": "ledger:read_on_schedule",
    "pull_requests": "pull_requests:watch",
    "red_target": "sources.red_target:look",
    "refine": "refiner:run_pass",
    "schedule": "sources.schedule:add_scheduled_card",
    "trial": "refiner:end_trials",
}
RETRY_SECONDS = 300  # After a job has failed.


@dataclass(frozen=True)
class JobContext:
    """What a job may use."""

    services: ProjectServices
    store: Store
    cancel_token: CancelToken
    subject: str  # What the job is about, such as a card's number.


class JobRunner:
    """The daemon's running jobs. At most one job of each name runs at a time."""

    def __init__(
        self, services: ProjectServices, warn: Callable[[str], None], wake: Callable[[], None]
    ) -> None:
        self._services = services
        self._warn = warn
        # Each run of a job has a new store, which would repeat the last one's warnings.
        self._warn_once = lru_cache(warn)
        self._wake = wake
        self._running: dict[str, tuple[CancelToken, threading.Thread]] = {}
        self._ended: list[str] = []
        # These are by name and subject, since a job's rest may change from one run to the next.
        self._failed_at: dict[tuple[str, str], float] = {}
        self._ended_at: dict[tuple[str, str], float] = {}

    @property
    def is_busy(self) -> bool:
        """Tell whether any job is running, or has ended and is not collected yet."""
        return bool(self._running)

    def collect_ended(self) -> None:
        """Drop the jobs that have ended.

        Call it before the log is read, so that what has ended is seen with its result.
        """
        while self._ended:
            _, thread = self._running.pop(self._ended.pop())
            thread.join()

    def start(self, due: Iterable[Job], token: str) -> None:
        """Start each due job that is not running and has not ended or failed too recently.

        Their processes carry the daemon's `token`, so that the next daemon can reap them.
        """
        for job in due:
            retry_at = self._failed_at.get((job.name, job.subject), 0) + RETRY_SECONDS
            rested_at = self._ended_at.get((job.name, job.subject), 0) + job.rest_seconds
            is_resting = time.time() < max(retry_at, rested_at)
            if job.name not in self._running and not is_resting:
                cancel_token = CancelToken(f"{token}_{job.name}")
                thread = threading.Thread(target=self._run, args=(job, cancel_token), name=job.name)
                self._running[job.name] = cancel_token, thread
                thread.start()

    def stop_all(self) -> None:
        """Stop every job, and wait for their threads."""
        for cancel_token, _ in self._running.values():
            cancel_token.stop.set()
        for _, thread in self._running.values():
            thread.join()

    def _run(self, job: Job, cancel_token: CancelToken) -> None:
        """Run one job on this thread, turn any error into a warning, and wake the daemon."""
        logger.debug("Job %s started.", job)
        try:
            with closing(Store(self._services.project, self._warn_once)) as store:
                run = resolve_name(f"bandit_py.daemon.jobs.{JOBS[job.name]}")
                run(JobContext(self._services, store, cancel_token, job.subject))
        except Exception as error:
            logger.debug("Job %s failed.", job, exc_info=True)
            self._failed_at[job.name, job.subject] = time.time()
            if not isinstance(error, FactoryError | FaultError | OSError):
                traceback.print_exc()
            if not cancel_token.stop.is_set():
                self._warn(f"{job.name}: {error} It is tried again in five minutes.")
        finally:
            logger.debug("Job %s ended.", job)
            self._ended_at[job.name, job.subject] = time.time()
            self._ended.append(job.name)
            self._wake()

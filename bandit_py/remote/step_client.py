"""Sends one step to a worker and waits for its answer, on the step's thread in the daemon."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from bandit_py.core import events as e
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.faults import STOPPED, Fault, FaultError
from bandit_py.core.events.results import Work
from bandit_py.remote import step_packing
from bandit_py.remote.progress_relay import ProgressRelay
from bandit_py.remote.queues import why_no_worker
from bandit_py.remote.temporal_client import ServerError, TemporalClient
from bandit_py.remote.transfer import (
    BundleStore,
    Envelope,
    RefGoneError,
    load_events,
    unpack,
)
from bandit_py.steps.branch import card_commits
from bandit_py.steps.context import StepContext
from bandit_py.system.git.remote import RemoteError
from bandit_py.system.process.runner import CancelToken

PAUSES_SECONDS = (1, 1, 2, 4, 8, 15)  # The last is repeated.
MAX_QUEUED_SECONDS = 86_400  # Behind other steps, for a worker that is there.
# A ref here, named by a step's token, keeps what its worker pushed from being deleted.
ABANDONED_REFS = "refs/factory/abandoned"
LIST_WORKERS_SECONDS = 3
SHUTDOWN_SECONDS = 15  # How long a daemon that is ending waits for a worker to stop.

T = TypeVar("T")


class _ShutdownError(Exception):
    """The daemon ends, and leaves the step open for the next one."""


class _OutageError(Exception):
    """The server or the git remote has been out of reach for `wait_seconds`."""


class RemoteStepClient:
    """The daemon's end of one remote step. `place` is the prefix of the step's refs."""

    def __init__(
        self,
        context: StepContext,
        temporal: Temporal,
        client: TemporalClient,
        bundles: BundleStore,
        shutting_down: threading.Event,
        place: str,
    ) -> None:
        self._context = context
        self._temporal = temporal
        self._client = client
        self._bundles = bundles
        self._shutting_down = shutting_down
        self._leaves_at = float("inf")
        self._place = place
        self._began = time.monotonic()
        self._listed_workers_at = self._began
        self._down_since: float | None = None
        self._relay = ProgressRelay(context)

    def send(self) -> str:
        """Push the step's bundle and queue it. Return the target's tip, now on the git remote."""
        context = self._context
        remote = self._bundles.remote
        place = self._place
        commit, tip = step_packing.pack_order(context, self._temporal.snapshot_seconds)
        order = step_packing.envelope_for(context.services.blobs, context.card, context.started)
        order = order.with_place(place).with_commit(commit)
        bundles = BundleStore(
            replace(
                remote,
                cancel_token=CancelToken(remote.cancel_token.id, context.cancel_token.stop),
            )
        )
        try:
            self._retry(lambda: bundles.push(f"{commit}:{place}-order"), self._raise_if_stopped)
            self._retry(lambda: self._client.start(order), self._raise_if_stopped)
        except _OutageError as outage:
            raise FaultError("project", str(outage)) from None
        self._listed_workers_at = time.monotonic()
        return tip

    def follow(self) -> e.StepEnded | None:
        """Report the step's progress and return its last event, or None if the daemon ends."""
        self._relay.delete_transcript()
        try:
            return self._wait_for_end()
        except _ShutdownError:
            return None
        finally:
            self._relay.delete_transcript()

    def _wait_for_end(self) -> e.StepEnded:
        """Poll until the step has ended or is out of reach for too long. Return its last event."""
        try:
            while not (outcome := self._retry(self._poll, self._raise_on_shutdown)):
                self._raise_on_shutdown()
            if isinstance(outcome, Envelope):
                return self._accept(outcome)
            return self._failure(outcome)
        except _OutageError as outage:
            return self._abandon(str(outage))

    def _abandon(self, cause: str) -> e.StepEnded:
        """Return the event of a step that is out of reach, with any work that can be fetched.

        Its worker may have pushed more, or may yet do so, and that stays on the git remote.
        """
        context = self._context
        if context.started.step in WORK_STEPS:
            git = context.services.git
            anything = git.run("hash-object", "-w", "--stdin")
            git.run("update-ref", f"{ABANDONED_REFS}/{context.started.token}", anything)
            cause += f" Whatever its worker pushes stays on the git remote, as {self._place}-*."
        fault = Fault(kind="project", message=cause)
        try:
            return self._failure(fault)
        except _OutageError:
            return self._failed_event(fault, None)

    def _poll(self) -> Envelope | Fault | None:
        """Ask the server about the step once. Return its answer or its fault, if it has ended."""
        started = self._context.started
        if self._context.cancel_token.stop.is_set():
            self._client.cancel(started.token)
        status = self._client.poll(started)
        if status.heartbeat:
            self._relay.report_heartbeat(status.heartbeat)
        elif not (status.is_taken or status.outcome):
            self._report_missing_worker()
        return status.outcome

    def _report_missing_worker(self) -> None:
        """Report every few seconds why no worker can take the step, and give up in the end."""
        if time.monotonic() - self._listed_workers_at <= LIST_WORKERS_SECONDS:
            return
        self._listed_workers_at = time.monotonic()
        started = self._context.started
        why = why_no_worker(str(started.queue), self._client.workers())
        self._relay.report_status(why)
        limit = self._temporal.wait_seconds if why else MAX_QUEUED_SECONDS
        if time.monotonic() - self._began > limit:
            self._client.cancel(started.token)
            raise FaultError("project", why or "No worker was free for a day. Start more of them.")

    def _accept(self, answer: Envelope) -> e.StepEnded:
        """Fetch the answer's bundle, publish its work, and return the step's last event."""
        self._relay.report_status(None, answer.worker)
        fetch = partial(self._bundles.fetch, f"{answer.place}-answer")
        try:
            if answer.commit:
                self._retry(fetch, self._raise_on_shutdown)
        except RefGoneError:
            message = f"The result of {answer.worker} is gone from the git remote."
            return self._failure(Fault(kind="lost", message=message))
        *events, ended = self._events_of(answer)
        self._relay.report_new(events)
        if isinstance(ended, e.StepFailed) and not answer.commit:
            return self._failure(ended.fault)
        assert isinstance(ended, e.StepEnded)
        work = getattr(ended, "work", None)
        return ended.with_work(self._publish(work)) if work else ended

    def _failure(self, fault: Fault) -> e.StepEnded:
        """Return the event of a step that has no result, with any work that was pushed."""
        pushed = self._last_pushed() if self._context.started.step in WORK_STEPS else None
        return self._failed_event(fault, pushed)

    def _failed_event(self, fault: Fault, pushed: e.StepEvent | None) -> e.StepEnded:
        """Return the event for `fault`, with the turn's cost so far and the work of `pushed`."""
        started = self._context.started
        turn = getattr(pushed, "turn", None)
        work = getattr(pushed, "work", None)
        if started.role and started.seat and self._relay.worker and not turn:
            usage = self._relay.usage
            turn = e.Turn(role=started.role, seat=started.seat, round=started.round, usage=usage)
        if work:
            work = self._publish(work)
        return self._context.event(e.StepFailed, fault=fault, turn=turn, work=work)

    def _last_pushed(self) -> e.StepEvent | None:
        """Return the last event of the answer or snapshot that is on the git remote, if any.

        An actor works on, and may finish, while the server is away. No later push counts.
        """
        for kind in ("answer", "snapshot"):
            with suppress(RefGoneError):
                fetch = partial(self._bundles.fetch_tip, f"{self._place}-{kind}")
                commit = self._retry(fetch, self._raise_on_shutdown)
                return self._events_of(Envelope(started=self._context.started, commit=commit))[-1]
        return None

    def _events_of(self, answer: Envelope) -> list[e.StepEvent]:
        """Store the blobs of a fetched answer, and return its events."""
        services = self._context.services
        return load_events(unpack(services.git, services.blobs, answer).events)

    def _publish(self, work: Work) -> Work:
        """Put the worker's commits on the card's branch."""
        return card_commits.publish(self._context, work)

    def _retry(self, call: Callable[[], T], give_up: Callable[[], None]) -> T:
        """Repeat `call` while the server or git remote is down, until `give_up` raises.

        Raise `_OutageError` once no call has worked for `wait_seconds`. Waiting steps keep their
        places, so no further ones are sent meanwhile.
        """
        pauses = iter(PAUSES_SECONDS)
        while True:
            try:
                result = call()
            except RefGoneError:
                raise
            except (RemoteError, ServerError) as error:
                self._down_since = self._down_since or time.monotonic()
                if time.monotonic() - self._down_since > self._temporal.wait_seconds:
                    raise _OutageError(self._context.services.secrets.redact(str(error))) from None
                self._relay.report_status(f"{error} It goes on by itself once that is fixed.")
            else:
                self._down_since = None
                return result
            until = time.monotonic() + next(pauses, PAUSES_SECONDS[-1])
            while time.monotonic() < until:
                give_up()
                time.sleep(0.1)

    def _raise_if_stopped(self) -> None:
        """Raise a fault if the step was stopped."""
        if self._context.cancel_token.stop.is_set():
            raise FaultError(STOPPED.kind, STOPPED.message)

    def _raise_on_shutdown(self) -> None:
        """Raise `_ShutdownError` once the daemon has been ending for `SHUTDOWN_SECONDS`."""
        if self._shutting_down.is_set():
            self._leaves_at = min(self._leaves_at, time.monotonic() + SHUTDOWN_SECONDS)
        if time.monotonic() > self._leaves_at:
            raise _ShutdownError

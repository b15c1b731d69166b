"""The daemon's calls to Temporal, for its threads. An activity's id is its step's token."""

import asyncio
import threading
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from temporalio.client import ActivityExecutionStatus as Status
from temporalio.client import ActivityFailureError
from temporalio.common import ActivityIDReusePolicy, RetryPolicy
from temporalio.exceptions import ActivityAlreadyStartedError
from temporalio.service import RPCError, RPCStatusCode

from bandit_py.core.errors import FactoryError
from bandit_py.core.events import StepStarted
from bandit_py.core.events.faults import STOPPED, Fault
from bandit_py.core.text import one_line
from bandit_py.remote.connection import CALL_TIMEOUT, SERVER_ERRORS, TemporalConnection
from bandit_py.remote.queues import ACTIVITY, WorkerIdentity, task_queue
from bandit_py.remote.transfer import Envelope, Heartbeat

LOOK_SECONDS = 1.0
LONGEST_STEP = timedelta(days=7)  # Temporal wants one. A step's own limits end it far sooner.

T = TypeVar("T")


class ServerError(FactoryError):
    pass


@dataclass(frozen=True)
class ActivityStatus:
    is_taken: bool = False
    beat: Heartbeat | None = None
    outcome: Envelope | Fault | None = None


class TemporalClient:
    def __init__(self, server: TemporalConnection) -> None:
        self._server, self._loop = server, asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="temporal", daemon=True).start()
        self._client = self._wait(server.connect(lazy=True))

    def start(self, order: Envelope) -> None:
        """Safe to repeat."""
        temporal, started = self._server.temporal, order.started
        starting = self._client.start_activity(
            ACTIVITY,
            order.sealed(),
            id=started.token,
            task_queue=self._queue_of(started),
            start_to_close_timeout=LONGEST_STEP,
            heartbeat_timeout=timedelta(seconds=temporal.lost_seconds),
            id_reuse_policy=ActivityIDReusePolicy.REJECT_DUPLICATE,
            retry_policy=RetryPolicy(maximum_attempts=1),
            summary=f"card {started.card}: {started.step}",
            rpc_timeout=CALL_TIMEOUT,
        )
        with suppress(ActivityAlreadyStartedError):
            self._wait(starting)

    def look(self, started: StepStarted) -> ActivityStatus:
        """Returns when the activity ends, or after a moment."""
        return self._wait(self._look(started.token, self._queue_of(started)))

    def cancel(self, token: str) -> None:
        with suppress(ServerError):  # It may have just ended. If not, it is asked again.
            self._wait(self._client.get_activity_handle(token).cancel(rpc_timeout=CALL_TIMEOUT))

    def badges(self) -> list[WorkerIdentity]:
        return self._wait(self._server.badges(self._client))

    def _queue_of(self, started: StepStarted) -> str:
        return task_queue(self._server.temporal, str(started.queue))

    async def _look(self, token: str, queue: str) -> ActivityStatus:
        handle = self._client.get_activity_handle(token)
        with suppress(TimeoutError, ActivityFailureError, *SERVER_ERRORS):
            await asyncio.wait_for(handle.result(), LOOK_SECONDS)
        try:
            seen = await handle.describe(
                include_outcome=True, include_heartbeat_details=True, rpc_timeout=CALL_TIMEOUT
            )
        except RPCError as error:
            if error.status != RPCStatusCode.NOT_FOUND:
                raise
            return ActivityStatus(
                outcome=Fault(kind="stopped", message="the server has no such step")
            )
        details = await seen.heartbeat_details() if seen.has_heartbeat_details() else None
        beat = Heartbeat.model_validate_json(details[0]) if details else None
        outcome: Envelope | Fault | None = None
        if seen.status == Status.COMPLETED:
            outcome = Envelope.opened(await seen.result() or b"")
        elif seen.status == Status.CANCELED:
            outcome = STOPPED
        elif seen.status == Status.TIMED_OUT and not beat:  # That is not held against the card.
            outcome = Fault(kind="stopped", message="it was handed out, but no worker began it")
        elif seen.status not in (Status.RUNNING, Status.PAUSED):
            who = f"The worker {beat.worker}" if beat else "Its worker"
            cause = one_line(str(await seen.outcome_failure()), 300)
            outcome = Fault(kind="lost", message=f"{who} was given up for lost ({cause}).")
        elif seen.task_queue != queue and not seen.last_worker_identity:
            # It was sent under an earlier version or `queue`, which no worker may poll any more.
            await handle.cancel(rpc_timeout=CALL_TIMEOUT)
        return ActivityStatus(bool(seen.last_worker_identity), beat, outcome)

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        try:
            return asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except SERVER_ERRORS as error:
            raise ServerError(self._server.trouble(error)) from None

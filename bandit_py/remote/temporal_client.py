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

POLL_SECONDS = 1.0
LONGEST_STEP = timedelta(days=7)  # Temporal wants one. A step's own limits end it far sooner.

T = TypeVar("T")


class ServerError(FactoryError):
    """A call to the Temporal server failed."""


@dataclass(frozen=True)
class ActivityStatus:
    """Whether a worker has taken a step, its latest heartbeat, and its outcome if any."""

    is_taken: bool = False
    heartbeat: Heartbeat | None = None
    outcome: Envelope | Fault | None = None


class TemporalClient:
    """Blocking calls to Temporal's async client, which runs on a thread of its own."""

    def __init__(self, server: TemporalConnection) -> None:
        self._server = server
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, name="temporal", daemon=True).start()
        self._client = self._wait(server.connect(lazy=True))

    def require_standalone_activities(self) -> None:
        """Raise FactoryError if the server cannot run steps, or ServerError if it is away."""
        self._wait(self._server.require_standalone_activities(self._client))

    def start(self, order: Envelope) -> None:
        """Queue the order's step as an activity. It is safe to repeat."""
        temporal = self._server.temporal
        started = order.started
        starting = self._client.start_activity(
            ACTIVITY,
            order.to_payload(),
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

    def poll(self, started: StepStarted) -> ActivityStatus:
        """Return the status of the step's activity, as soon as it ends or after a second."""
        return self._wait(self._poll(started.token, self._queue_of(started)))

    def cancel(self, token: str) -> None:
        """Ask the server to cancel the step with this token, and ignore a failure."""
        with suppress(ServerError):  # It may have just ended. If not, it is asked again.
            self._wait(self._client.get_activity_handle(token).cancel(rpc_timeout=CALL_TIMEOUT))

    def workers(self) -> list[WorkerIdentity]:
        """Return the workers that have polled the server lately."""
        return self._wait(self._server.workers(self._client))

    def _queue_of(self, started: StepStarted) -> str:
        """Return the name of the task queue that the step goes to."""
        return task_queue(self._server.temporal, str(started.queue))

    async def _poll(self, token: str, queue: str) -> ActivityStatus:
        """Wait briefly for the activity, then read its status.

        Cancel it if no worker can get it.
        """
        handle = self._client.get_activity_handle(token)
        with suppress(TimeoutError, ActivityFailureError, *SERVER_ERRORS):
            await asyncio.wait_for(handle.result(), POLL_SECONDS)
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
        heartbeat = Heartbeat.model_validate_json(details[0]) if details else None
        outcome: Envelope | Fault | None = None
        if seen.status == Status.COMPLETED:
            outcome = Envelope.from_payload(await seen.result() or b"")
        elif seen.status == Status.CANCELED:
            outcome = STOPPED
        elif (
            seen.status == Status.TIMED_OUT and not heartbeat
        ):  # That is not held against the card.
            outcome = Fault(kind="stopped", message="it was handed out, but no worker began it")
        elif seen.status not in (Status.RUNNING, Status.PAUSED):
            who = f"The worker {heartbeat.worker}" if heartbeat else "Its worker"
            cause = one_line(str(await seen.outcome_failure()), 300)
            outcome = Fault(kind="lost", message=f"{who} was given up for lost ({cause}).")
        elif seen.task_queue != queue and not seen.last_worker_identity:
            # It was sent under an earlier version or `queue`, which no worker may poll any more.
            await handle.cancel(rpc_timeout=CALL_TIMEOUT)
        return ActivityStatus(bool(seen.last_worker_identity), heartbeat, outcome)

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine on the client's thread and return its result, or raise `ServerError`."""
        try:
            return asyncio.run_coroutine_threadsafe(call, self._loop).result()
        except SERVER_ERRORS as error:
            raise ServerError(self._server.describe_error(error)) from None

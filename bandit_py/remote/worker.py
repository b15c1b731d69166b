"""A worker: polls a task queue for each kind of step that it takes, until it is told to end."""

import asyncio
import logging
import signal
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

from temporalio import activity
from temporalio.client import Client
from temporalio.worker import Worker

from bandit_py.core.describe.events import describe_event
from bandit_py.core.errors import FactoryError
from bandit_py.remote.connection import SERVER_ERRORS, TemporalConnection
from bandit_py.remote.queues import ACTIVITY, WorkerIdentity, presence_queue, task_queue
from bandit_py.remote.transfer import Envelope
from bandit_py.remote.worker_step import WorkerStep
from bandit_py.steps.context import ProjectServices

logger = logging.getLogger(__name__)

TICK_SECONDS = 0.5
# Temporal Cloud bills each heartbeat, but progress and a request to stop travel only with one.
HEARTBEAT_SECONDS = 5.0
HEARTBEATS_BEFORE_LOST = 6
PROBE_SECONDS = 3


class StepWorker:
    """The process behind `factory worker`. It runs up to `slots` steps of each kind at once."""

    def __init__(
        self,
        server: TemporalConnection,
        services: ProjectServices,
        identity: WorkerIdentity,
        slots: int,
        say: Callable[[str], None],
    ) -> None:
        self._server = server
        self._services = services
        self._identity = identity
        self._say = say
        self._slots = slots
        self._threads = ThreadPoolExecutor(slots * len(identity.takes))
        self._card_locks: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._ending = asyncio.Event()
        self._is_disconnected = False

    async def run(self) -> None:
        """Connect to the server, trying until that works, and take steps until a signal comes."""
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
            numbers.append(signal.SIGHUP)
        for number in numbers:
            asyncio.get_running_loop().add_signal_handler(number, self._ending.set)
        while not self._ending.is_set():
            try:
                client = await self._server.connect(self._identity.model_dump_json())
                await self._server.workers(client)
                await self._server.require_standalone_activities(client)
            except SERVER_ERRORS as error:
                await self._pause(error)
            else:
                await self._serve(client)

    async def _serve(self, client: Client) -> None:
        """Poll the task queues until a signal comes, or raise if the SDK's polling fails."""
        temporal = self._server.temporal
        queues = [
            presence_queue(temporal),
            *(task_queue(temporal, k) for k in self._identity.takes),
        ]
        workers = [
            Worker(
                client,
                task_queue=queue,
                activities=[self._step],
                max_concurrent_activities=self._slots,
                max_heartbeat_throttle_interval=timedelta(seconds=TICK_SECONDS),
            )
            for queue in queues
        ]
        runs = [asyncio.create_task(worker.run()) for worker in workers]
        self._say(f"{self._identity.name} takes: {', '.join(self._identity.takes)}")
        while not (self._ending.is_set() or any(run.done() for run in runs)):
            try:
                await self._server.workers(client)
                await self._pause(None)
            except SERVER_ERRORS as error:
                await self._pause(error)
        await asyncio.gather(*(worker.shutdown() for worker in workers))
        for outcome in await asyncio.gather(*runs, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise FactoryError(
                    f"{self._server.describe_error(outcome)} Fix that, and start again."
                )

    async def _pause(self, error: Exception | None) -> None:
        """Wait a few seconds, after saying so if the connection was just lost or restored."""
        if error and not self._is_disconnected:
            self._say(f"{self._server.describe_error(error)} The worker keeps trying.")
        elif self._is_disconnected and not error:
            self._say("The Temporal server answers again.")
        self._is_disconnected = error is not None
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ending.wait(), PROBE_SECONDS)

    @activity.defn(name=ACTIVITY)
    async def _step(self, payload: bytes) -> bytes:
        """Run one order on a thread, send its heartbeats, and return its answer.

        A cancelled step still answers, as a local one does: with its edits and its cost.
        """
        order = Envelope.from_payload(payload)
        step = WorkerStep(
            self._services, self._server.temporal.git_remote, self._identity.name, order
        )
        card_lock = self._card_locks[order.started.card]
        running = asyncio.get_running_loop().run_in_executor(self._threads, _run, step, card_lock)
        is_given_up = False
        interval = heartbeat_interval(activity.info().heartbeat_timeout)
        heartbeat_at = 0.0
        while not running.done():
            if time.monotonic() >= heartbeat_at:
                heartbeat_at = time.monotonic() + interval
                activity.heartbeat(step.heartbeat().model_dump_json())
            try:
                await asyncio.wait([running], timeout=TICK_SECONDS)
            except asyncio.CancelledError:
                why = activity.cancellation_details()
                is_given_up = bool(why and (why.not_found or why.timed_out))
                step.cancel_token.stop.set()
            if is_given_up or self._ending.is_set():
                step.stop_retrying.set()
        ending = (
            describe_event(step.ended)
            if step.ended
            else f"{order.started.step}: it could not start"
        )
        late = " The daemon had given it up, and ignores this." if is_given_up else ""
        self._say(f"#{order.started.card} {ending}{late}")
        return running.result().to_payload()


def heartbeat_interval(lost_after: timedelta | None) -> float:
    """Return the seconds between heartbeats, so that several may fail before the step is lost."""
    if not lost_after:
        return HEARTBEAT_SECONDS
    return min(HEARTBEAT_SECONDS, lost_after.total_seconds() / HEARTBEATS_BEFORE_LOST)


def _run(step: WorkerStep, card_lock: threading.Lock) -> Envelope:
    """Run the step while holding its card's lock.

    A step that was given up may still be ending here when its card's next one arrives.
    """
    with card_lock:
        logger.debug("Step %s started.", step.cancel_token.id)
        answer = step.run()
        logger.debug("Step %s ended.", step.cancel_token.id)
        return answer

"""A worker: polls a task queue for each kind of step that it takes, until it is told to end."""

import asyncio
import signal
import threading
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
from bandit_py.remote.queues import ACTIVITY, WorkerIdentity, roll_queue, task_queue
from bandit_py.remote.transfer import Envelope
from bandit_py.remote.worker_step import WorkerStep
from bandit_py.steps.context import ProjectServices

BEAT_SECONDS = 0.5
PROBE_SECONDS = 3


class StepWorker:
    def __init__(
        self,
        server: TemporalConnection,
        services: ProjectServices,
        badge: WorkerIdentity,
        slots: int,
        say: Callable[[str], None],
    ) -> None:
        self._server, self._services, self._badge, self._say = server, services, badge, say
        self._slots, self._threads = slots, ThreadPoolExecutor(slots * len(badge.takes))
        self._cards: dict[int, threading.Lock] = defaultdict(threading.Lock)
        self._ending, self._is_cut_off = asyncio.Event(), False

    async def run(self) -> None:
        numbers = [signal.SIGINT, signal.SIGTERM]
        if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
            numbers.append(signal.SIGHUP)
        for number in numbers:
            asyncio.get_running_loop().add_signal_handler(number, self._ending.set)
        while not self._ending.is_set():
            try:
                client = await self._server.connect(self._badge.model_dump_json())
                await self._server.badges(client)
            except SERVER_ERRORS as error:
                await self._pause(error)
            else:
                await self._serve(client)

    async def _serve(self, client: Client) -> None:
        temporal = self._server.temporal
        queues = [roll_queue(temporal), *(task_queue(temporal, k) for k in self._badge.takes)]
        workers = [
            Worker(
                client,
                task_queue=queue,
                activities=[self._step],
                max_concurrent_activities=self._slots,
                max_heartbeat_throttle_interval=timedelta(seconds=BEAT_SECONDS),
            )
            for queue in queues
        ]
        runs = [asyncio.create_task(worker.run()) for worker in workers]
        self._say(f"{self._badge.name} takes: {', '.join(self._badge.takes)}")
        while not (self._ending.is_set() or any(run.done() for run in runs)):
            try:
                await self._server.badges(client)
                await self._pause(None)
            except SERVER_ERRORS as error:
                await self._pause(error)
        await asyncio.gather(*(worker.shutdown() for worker in workers))
        for outcome in await asyncio.gather(*runs, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise FactoryError(f"{self._server.trouble(outcome)} Mend that, and start again.")

    async def _pause(self, error: Exception | None) -> None:
        if error and not self._is_cut_off:
            self._say(f"{self._server.trouble(error)} The worker keeps trying.")
        elif self._is_cut_off and not error:
            self._say("The Temporal server answers again.")
        self._is_cut_off = error is not None
        with suppress(TimeoutError):
            await asyncio.wait_for(self._ending.wait(), PROBE_SECONDS)

    @activity.defn(name=ACTIVITY)
    async def _step(self, payload: bytes) -> bytes:
        """A cancelled step still answers, as a local one does: with its edits and its cost."""
        order = Envelope.opened(payload)
        shift = WorkerStep(
            self._services, self._server.temporal.git_remote, self._badge.name, order
        )
        turn = self._cards[order.started.card]
        running = asyncio.get_running_loop().run_in_executor(self._threads, _run, shift, turn)
        is_given_up = False
        while not running.done():
            activity.heartbeat(shift.beat().model_dump_json())
            try:
                await asyncio.wait([running], timeout=BEAT_SECONDS)
            except asyncio.CancelledError:
                why = activity.cancellation_details()
                is_given_up = bool(why and (why.not_found or why.timed_out))
                shift.cancel_token.stop.set()
            if is_given_up or self._ending.is_set():
                shift.is_hurried.set()
        ending = (
            describe_event(shift.ended)
            if shift.ended
            else f"{order.started.step}: it could not start"
        )
        late = " The daemon had given it up, and ignores this." * is_given_up
        self._say(f"#{order.started.card} {ending}{late}")
        return running.result().sealed()


def _run(shift: WorkerStep, turn: threading.Lock) -> Envelope:
    """A step that was given up may still be ending here when its card's next one arrives."""
    with turn:
        return shift.run()

"""Runs one task on a UHP host to its end, and cancels it if the wait is broken off."""

import asyncio
import time
import uuid
from collections.abc import Collection, Mapping

from bandit_py.core.events.faults import STOPPED, Fault
from bandit_py.harness.hosted.http_client import CLEANUP_SECONDS, HostClient, path_segment
from bandit_py.harness.hosted.waiting import (
    HostError,
    HostWaiter,
    cancel_and_wait,
    json_events,
    read_json,
    succeeds_within,
)
from bandit_py.harness.streams.uhp import UhpStream
from bandit_py.system.process.runner import TICK_SECONDS

RETRY_PAUSES_SECONDS = (0.25, 1, 2)
POLL_SECONDS = 1
WIND_DOWN_SECONDS = 30
STOP_WIND_DOWN_SECONDS = 2
SESSION_BUSY = 409


class UhpTask:
    """One task on a UHP host: a POST to /v1/responses, followed until it ends."""

    def __init__(
        self, host: HostClient, stream: UhpStream, features: Collection[str], waiter: HostWaiter
    ) -> None:
        self._host = host
        self._stream = stream
        self._features = features
        self._waiter = waiter
        self._idempotency_key = uuid.uuid4().hex

    async def run(self, body: Mapping[str, object]) -> None:
        """Start the task and wait for its end.

        Raises HostError if it fails or the turn must stop.
        """
        if fault := self._waiter.reason_to_abort():
            raise HostError(fault)
        streams = "streaming" in self._features
        following = asyncio.create_task(
            self._follow({**body, "stream": streams, "background": not streams})
        )
        try:
            await self._waiter.wait(asyncio.shield(following))
        finally:
            is_running = not self._stream.is_finished and "cancellation" in self._features
            if is_running and await succeeds_within(self._cancel(following), CLEANUP_SECONDS):
                await self._wind_down(following)
            await cancel_and_wait(following)
        if self._stream.ending:
            raise HostError(self._stream.ending)

    async def _cancel(self, following: asyncio.Task[None]) -> None:
        """Ask the host to cancel the task, once its id is known.

        Closing the connection does not stop a task, and the id may still be on its way.
        """
        while not (self._stream.task or following.done()):
            await asyncio.wait([following], timeout=TICK_SECONDS)
        if self._stream.task:
            await self._host.fetch("POST", f"{self._path}/cancel")

    async def _wind_down(self, following: asyncio.Task[None]) -> None:
        """Wait a limited time for a cancelled task's last event.

        Only the last event has the usage, and says that the session's files are saved.
        """
        for tick in range(round(WIND_DOWN_SECONDS / TICK_SECONDS)):
            is_late = tick * TICK_SECONDS >= STOP_WIND_DOWN_SECONDS
            if following.done() or (is_late and self._waiter.reason_to_abort() is STOPPED):
                return
            await asyncio.wait([following], timeout=TICK_SECONDS)

    @property
    def _path(self) -> str:
        """Return the task's URL path on the host."""
        return f"/v1/responses/{path_segment(self._stream.task or '')}"

    async def _follow(self, body: Mapping[str, object]) -> None:
        """Start the task, retrying where that is safe, and poll it until it has finished."""
        # Where the key is not honoured, a second request would do the work twice.
        pauses = list(RETRY_PAUSES_SECONDS if "idempotency" in self._features else ())
        while not self._stream.task:
            try:
                await self._start(body)
            except HostError as error:
                if self._stream.task:
                    break
                if not (pauses and (error.fault.kind == "server" or error.status == SESSION_BUSY)):
                    raise
                await asyncio.sleep(pauses.pop(0))
        self._stream.open_tools.clear()
        while not self._stream.is_finished:
            await asyncio.sleep(await self._poll())

    async def _start(self, body: Mapping[str, object]) -> None:
        """POST the task, and read its response or its stream of events."""
        headers = {"idempotency-key": self._idempotency_key}
        async with self._host.open("POST", "/v1/responses", json=body, headers=headers) as response:
            if "text/event-stream" not in response.headers.get("content-type", ""):
                self._stream.read_response(read_json(await response.aread()))
            else:
                async for event in json_events(response):
                    if event:
                        self._waiter.hear()
                    self._stream.read_event(event)
                    if self._stream.is_finished:
                        break
        if not self._stream.task:
            raise HostError(Fault(kind="server", message=f"{self._host.name} named no task."))

    async def _poll(self) -> float:
        """Fetch the task's state once, and return the seconds to wait before the next fetch.

        A stored task may show no progress, so any answer counts as activity.
        """
        try:
            response = await self._host.fetch_json("GET", self._path)
        except HostError as error:
            if error.fault.kind not in ("server", "limit"):
                raise
            self._stream.last_error = error.fault
            return max(POLL_SECONDS, (error.fault.resets_at or 0) - time.time())
        if isinstance(response, dict):
            self._stream.last_error = None
            self._waiter.hear()
        self._stream.read_response(response)
        return 0 if self._stream.is_finished else POLL_SECONDS

"""Runs one task on a UHP host to its end, and cancels it if the wait is broken off."""

import asyncio
import time
import uuid
from collections.abc import Collection, Mapping

from bandit_py.core.events.faults import STOPPED, Fault
from bandit_py.harness.hosted.http_client import FAREWELL_SECONDS, HostClient, segment
from bandit_py.harness.hosted.waiting import HostError, Watch, attempt, end, events, read_json
from bandit_py.harness.streams.uhp import UhpStream
from bandit_py.system.process.runner import TICK_SECONDS

RETRY_PAUSES_SECONDS = (0.25, 1, 2)
POLL_SECONDS = 1
WIND_DOWN_SECONDS = 30
STOP_WIND_DOWN_SECONDS = 2
SESSION_BUSY = 409


class UhpTask:
    def __init__(
        self, host: HostClient, stream: UhpStream, features: Collection[str], watch: Watch
    ) -> None:
        self._host, self._stream, self._features, self._watch = host, stream, features, watch
        self._key = uuid.uuid4().hex

    async def run(self, body: Mapping[str, object]) -> None:
        if alarm := self._watch.alarm():
            raise HostError(alarm)
        streams = "streaming" in self._features
        following = asyncio.create_task(
            self._follow({**body, "stream": streams, "background": not streams})
        )
        try:
            await self._watch.over(asyncio.shield(following))
        finally:
            is_running = not self._stream.is_finished and "cancellation" in self._features
            if is_running and await attempt(self._cancel(following), FAREWELL_SECONDS):
                await self._wind_down(following)
            await end(following)
        if self._stream.ending:
            raise HostError(self._stream.ending)

    async def _cancel(self, following: asyncio.Task[None]) -> None:
        """Hanging up does not stop a task, and a cancel needs the id, which may be on its way."""
        while not (self._stream.task or following.done()):
            await asyncio.wait([following], timeout=TICK_SECONDS)
        if self._stream.task:
            await self._host.fetch("POST", f"{self._path}/cancel")

    async def _wind_down(self, following: asyncio.Task[None]) -> None:
        """Only the last event has the usage, and says that the session's files are saved."""
        for tick in range(round(WIND_DOWN_SECONDS / TICK_SECONDS)):
            is_late = tick * TICK_SECONDS >= STOP_WIND_DOWN_SECONDS
            if following.done() or (is_late and self._watch.alarm() is STOPPED):
                return
            await asyncio.wait([following], timeout=TICK_SECONDS)

    @property
    def _path(self) -> str:
        return f"/v1/responses/{segment(self._stream.task or '')}"

    async def _follow(self, body: Mapping[str, object]) -> None:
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
            await asyncio.sleep(await self._read_back())

    async def _start(self, body: Mapping[str, object]) -> None:
        headers = {"idempotency-key": self._key}
        async with self._host.open("POST", "/v1/responses", json=body, headers=headers) as answer:
            if "text/event-stream" not in answer.headers.get("content-type", ""):
                self._stream.read_response(read_json(await answer.aread()))
            else:
                async for event in events(answer):
                    if event:
                        self._watch.hear()
                    self._stream.read_event(event)
                    if self._stream.is_finished:
                        break
        if not self._stream.task:
            raise HostError(Fault(kind="server", message=f"{self._host.name} named no task."))

    async def _read_back(self) -> float:
        """Gives the seconds to wait. A stored task may show no progress, so any answer is life."""
        try:
            response = await self._host.ask("GET", self._path)
        except HostError as error:
            if error.fault.kind not in ("server", "limit"):
                raise
            self._stream.trouble = error.fault
            return max(POLL_SECONDS, (error.fault.resets_at or 0) - time.time())
        if isinstance(response, dict):
            self._stream.trouble = None
            self._watch.hear()
        self._stream.read_response(response)
        return 0 if self._stream.is_finished else POLL_SECONDS

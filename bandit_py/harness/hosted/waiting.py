"""Waits for a host under the leash and the watchdog.

The waiting is asyncio's, since only that can break off a blocked connect, upload or read.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable
from functools import cache
from typing import TypeVar

import httpx
from httpx_sse import EventSource

from bandit_py.core.events.faults import STOPPED, Fault, FaultError
from bandit_py.harness.protocol import TurnRequest
from bandit_py.harness.streams.stream import Stream
from bandit_py.system.process.runner import MAX_TICK_SECONDS, TICK_SECONDS

Result = TypeVar("Result")

trusted_certificates = cache(httpx.create_ssl_context)  # They are slow to load.


class HostError(FaultError):
    def __init__(self, fault: Fault, status: int = 0) -> None:
        super().__init__(fault.kind, fault.message, fault.resets_at)
        self.status = status


class Watch:
    def __init__(self, request: TurnRequest, stream: Stream) -> None:
        self._cancel_token, self._stream = request.cancel_token, stream
        self._watchdog = request.watchdog()
        self._seconds = 0.0
        self.hear = self._watchdog.hear

    def alarm(self) -> Fault | None:
        if self._cancel_token.stop.is_set():
            return STOPPED
        return self._watchdog.check(self._seconds, bool(self._stream.open_tools))

    async def over(self, work: Awaitable[Result]) -> Result:
        """An alarm cancels the work, and is raised. The time of all calls adds up."""
        task, clock = asyncio.ensure_future(work), asyncio.get_running_loop().time
        while not task.done():
            if alarm := self.alarm():
                await end(task)
                raise HostError(alarm)
            before = clock()
            await asyncio.wait([task], timeout=TICK_SECONDS)
            self._seconds += min(clock() - before, MAX_TICK_SECONDS)
        return task.result()


async def attempt(work: Awaitable[object], seconds: float) -> bool:
    """Whether the work succeeded in time."""
    task = asyncio.ensure_future(work)
    await asyncio.wait([task], timeout=seconds)
    await end(task)
    return not (task.cancelled() or task.exception())


async def end(task: asyncio.Future[Result]) -> None:
    """Again and again, since httpx can swallow a cancel that meets one of its own."""
    while task.cancel():
        await asyncio.wait([task], timeout=TICK_SECONDS)
    await asyncio.gather(task, return_exceptions=True)


async def events(response: httpx.Response) -> AsyncIterator[object]:
    async for event in EventSource(response).aiter_sse():
        yield read_json(event.data)


def read_json(text: str | bytes) -> object:
    """None for what is not JSON. Unlike orjson it takes half a surrogate pair, as hosts send."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None

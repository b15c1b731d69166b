"""Waits for a host, until the turn is cancelled, stalls or runs out of time.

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
    """A fault from a call to a host, with its HTTP status, or 0 if there was none."""

    def __init__(self, fault: Fault, status: int = 0) -> None:
        super().__init__(fault.kind, fault.message, fault.resets_at)
        self.fault = fault
        self.status = status


class HostWaiter:
    """Awaits a hosted turn's work under its cancel token and time limits.

    Call `hear` at each sign of activity, since silence counts as a stall.
    """

    def __init__(self, request: TurnRequest, stream: Stream) -> None:
        self._cancel_token = request.cancel_token
        self._stream = stream
        self._watchdog = request.watchdog()
        self._seconds = 0.0
        self.hear = self._watchdog.note_output

    def reason_to_abort(self) -> Fault | None:
        """Return the fault if the turn is cancelled, out of time or stalled, or else None."""
        if self._cancel_token.stop.is_set():
            return STOPPED
        return self._watchdog.check(self._seconds, bool(self._stream.open_tools))

    async def wait(self, work: Awaitable[Result]) -> Result:
        """Await the work and return its result.

        If the turn must stop, this cancels the work and raises HostError. The time of all calls
        adds up.
        """
        task = asyncio.ensure_future(work)
        clock = asyncio.get_running_loop().time
        while not task.done():
            if fault := self.reason_to_abort():
                await cancel_and_wait(task)
                raise HostError(fault)
            before = clock()
            await asyncio.wait([task], timeout=TICK_SECONDS)
            self._seconds += min(clock() - before, MAX_TICK_SECONDS)
        return task.result()


async def succeeds_within(work: Awaitable[object], seconds: float) -> bool:
    """Await the work for at most `seconds`, and tell whether it succeeded. It never raises."""
    task = asyncio.ensure_future(work)
    await asyncio.wait([task], timeout=seconds)
    await cancel_and_wait(task)
    return not (task.cancelled() or task.exception())


async def cancel_and_wait(task: asyncio.Future[Result]) -> None:
    """Cancel the task, and wait until it has ended.

    The cancel is repeated, since httpx can swallow a cancel that meets one of its own.
    """
    while task.cancel():
        await asyncio.wait([task], timeout=TICK_SECONDS)
    await asyncio.gather(task, return_exceptions=True)


async def json_events(response: httpx.Response) -> AsyncIterator[object]:
    """Yield the parsed data of each server-sent event, or None where it is not JSON."""
    async for event in EventSource(response).aiter_sse():
        yield read_json(event.data)


def read_json(text: str | bytes) -> object:
    """Parse the text as JSON, or return None if it is not JSON.

    Unlike orjson this accepts half a surrogate pair, which hosts do send.
    """
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None

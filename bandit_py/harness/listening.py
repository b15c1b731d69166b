"""Waits for a host under the leash and the watchdog.

The waiting is asyncio's, since only that can break off a blocked connect, upload or read.
"""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable

import httpx
from httpx_sse import EventSource

from bandit_py.core.faults import Fault, FaultError
from bandit_py.harness.protocol import TurnRequest
from bandit_py.system.process import MAX_TICK_SECONDS, TICK_SECONDS
from bandit_py.system.watchdog import Watchdog

STOPPED = Fault(kind="stopped", message="the step was stopped")


class HostError(FaultError):
    def __init__(self, fault: Fault, status: int = 0) -> None:
        super().__init__(fault.kind, fault.message)
        self.fault, self.status = fault, status


class Watch:
    """`is_waiting` says that a tool call is open."""

    def __init__(self, request: TurnRequest, is_waiting: Callable[[], bool]) -> None:
        self._leash, self._is_waiting = request.leash, is_waiting
        self._watchdog = Watchdog(
            request.workspace, request.leash.token, request.turn_seconds, request.stall_seconds
        )
        self.hear = self._watchdog.hear

    async def over(self, work: Awaitable[object]) -> None:
        """An alarm cancels the work, lets it tidy up, and is raised."""
        task, clock, seconds = asyncio.ensure_future(work), asyncio.get_running_loop().time, 0.0
        while not task.done():
            alarm = self._watchdog.check(seconds, self._is_waiting())
            if alarm := STOPPED if self._leash.stop.is_set() else alarm:
                await end(task)
                raise HostError(alarm)
            before = clock()
            await asyncio.wait([task], timeout=TICK_SECONDS)
            seconds += min(clock() - before, MAX_TICK_SECONDS)
        task.result()


async def end(task: asyncio.Future[object] | asyncio.Task[None]) -> None:
    task.cancel()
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

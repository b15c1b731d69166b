"""Every wait of a turn goes through here, so that the leash and the time limits end it."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, Protocol, TypeVar

from bandit_py.core.events.faults import STOPPED, Fault, FaultError
from bandit_py.harness.hosted.waiting import end
from bandit_py.harness.protocol import TurnRequest
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput

MAX_RESPONSE_BYTES = 64_000_000

T = TypeVar("T")


class Download(Protocol):
    @property
    def num_bytes_downloaded(self) -> int: ...


class Waiter:
    def __init__(self, request: TurnRequest) -> None:
        self._cancel_token = request.cancel_token
        self._watchdog = request.watchdog()
        self._loop = asyncio.new_event_loop()
        self._seconds, self._ticked_at = 0.0, time.monotonic()
        self._download: Download | None = None
        self._downloaded = 0

    def check(self, is_waiting: bool = True) -> None:
        if fault := self._alarm(is_waiting):
            raise FaultError(fault.kind, fault.message)

    def wait(self, work: Coroutine[Any, Any, T], may_stall: bool = False) -> T:
        """Cancelling the task is what interrupts a read that is blocked."""
        task = self._loop.create_task(work)
        try:
            self.check()
            while not task.done():
                self._loop.run_until_complete(asyncio.wait([task], timeout=runner.TICK_SECONDS))
                if not task.done():
                    self._hear_download()
                    self.check(is_waiting=not may_stall)
            return task.result()
        finally:
            self._download = None
            self.finish(end(task))

    def follow(self, download: Download) -> None:
        """Until the present wait ends, its bytes are signs of life, and are limited."""
        self._download, self._downloaded = download, 0

    def run(self, command: runner.Command, seconds: float, output: BoundedOutput) -> int | None:
        """The exit status, or None if it was ended after `seconds`."""

        def is_over(awake: float) -> bool:
            return self._alarm(is_waiting=True) is not None or awake > seconds

        status = runner.run(command, self._cancel_token, output.write, None, is_over)
        self.check()
        return status

    def finish(self, cleanup: Coroutine[Any, Any, None]) -> None:
        """Runs even after the turn was stopped."""
        self._loop.run_until_complete(cleanup)

    def close(self) -> None:
        # Unlike asyncio.run, this does not wait for a name lookup that hangs.
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()

    def _alarm(self, is_waiting: bool) -> Fault | None:
        if self._cancel_token.stop.is_set():
            return STOPPED
        before, self._ticked_at = self._ticked_at, time.monotonic()
        self._seconds += min(self._ticked_at - before, runner.MAX_TICK_SECONDS)
        return self._watchdog.check(self._seconds, is_waiting)

    def _hear_download(self) -> None:
        if self._download and self._download.num_bytes_downloaded > self._downloaded:
            self._downloaded = self._download.num_bytes_downloaded
            self._watchdog.hear()
            if self._downloaded > MAX_RESPONSE_BYTES:
                raise FaultError("server", f"One answer ran over {MAX_RESPONSE_BYTES:,} bytes.")

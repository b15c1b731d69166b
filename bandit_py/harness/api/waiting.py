"""Every wait of a turn goes through here, so that a cancellation or a time limit ends it."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, Protocol, TypeVar

from bandit_py.core.events.faults import STOPPED, Fault, FaultError
from bandit_py.harness.hosted.waiting import cancel_and_wait
from bandit_py.harness.protocol import TurnRequest
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput

MAX_RESPONSE_BYTES = 64_000_000

T = TypeVar("T")


class Download(Protocol):
    """An HTTP response whose body is still arriving."""

    @property
    def num_bytes_downloaded(self) -> int:
        """Return how many bytes of the body have arrived."""


class Waiter:
    """Runs a turn's coroutines and commands, and ends them if the turn must stop."""

    def __init__(self, request: TurnRequest) -> None:
        self._cancel_token = request.cancel_token
        self._watchdog = request.watchdog()
        self._loop = asyncio.new_event_loop()
        self._seconds = 0.0
        self._ticked_at = time.monotonic()
        self._download: Download | None = None
        self._downloaded = 0

    def check(self, is_waiting: bool = True) -> None:
        """Raise FaultError if the turn is cancelled, out of time or stalled.

        With `is_waiting`, silence does not count as a stall.
        """
        if fault := self._reason_to_abort(is_waiting):
            raise FaultError(fault.kind, fault.message)

    def wait(self, work: Coroutine[Any, Any, T], may_stall: bool = False) -> T:
        """Run the coroutine and return its result, or raise FaultError if the turn must stop.

        Silence counts as a stall only with `may_stall`. Cancelling the task is what interrupts a
        read that is blocked.
        """
        task = self._loop.create_task(work)
        try:
            self.check()
            while not task.done():
                self._loop.run_until_complete(asyncio.wait([task], timeout=runner.TICK_SECONDS))
                if not task.done():
                    self._check_download()
                    self.check(is_waiting=not may_stall)
            return task.result()
        finally:
            self._download = None
            self.finish(cancel_and_wait(task))

    def watch_download(self, download: Download) -> None:
        """Count the download's bytes as activity, and limit them, until the present wait ends."""
        self._download = download
        self._downloaded = 0

    def run_command(
        self, command: runner.Command, seconds: float, output: BoundedOutput
    ) -> int | None:
        """Run a command and return its exit status, or None if it was ended after `seconds`."""

        def is_over(elapsed: float) -> bool:
            """Tell whether to end the command, which has run for this many seconds."""
            return self._reason_to_abort(is_waiting=True) is not None or elapsed > seconds

        status = runner.run(command, self._cancel_token, output.write, None, is_over)
        self.check()
        return status

    def finish(self, cleanup: Coroutine[Any, Any, None]) -> None:
        """Run a clean-up coroutine to its end, even after the turn was stopped."""
        self._loop.run_until_complete(cleanup)

    def close(self) -> None:
        """Close the event loop."""
        # Unlike asyncio.run, this does not wait for a name lookup that hangs.
        self._loop.run_until_complete(self._loop.shutdown_asyncgens())
        self._loop.close()

    def _reason_to_abort(self, is_waiting: bool) -> Fault | None:
        """Advance the turn's clock, and return the fault for which it must stop, or None."""
        if self._cancel_token.stop.is_set():
            return STOPPED
        before = self._ticked_at
        self._ticked_at = time.monotonic()
        self._seconds += min(self._ticked_at - before, runner.MAX_TICK_SECONDS)
        return self._watchdog.check(self._seconds, is_waiting)

    def _check_download(self) -> None:
        """Count newly downloaded bytes as activity. Raises FaultError if there are too many."""
        if self._download and self._download.num_bytes_downloaded > self._downloaded:
            self._downloaded = self._download.num_bytes_downloaded
            self._watchdog.note_output()
            if self._downloaded > MAX_RESPONSE_BYTES:
                raise FaultError("server", f"One answer ran over {MAX_RESPONSE_BYTES:,} bytes.")

"""Runs each call in a process of its own.

So no call holds up another, each can be stopped as a command can, and a daemon that one starts is
no descendant of the server, which an editor may kill with all its children.
"""

import asyncio
import itertools
import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.mcp.tools.common import Result

MAX_RUNNING_CALLS = 16
KEPT_CANCELLED_CALLS = 1000


class RunningCall:
    """The process of one tool call. `output` is a future for all that it prints."""

    def __init__(self, request: bytes, folder: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "bandit_py.mcp.call_process"],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        output: Future[bytes] = Future()
        threading.Thread(target=self._communicate, args=(request, output), daemon=True).start()
        self.output = asyncio.wrap_future(output)

    def stop(self) -> None:
        """Send the call's process SIGTERM, so that it cleans up and ends."""
        self._process.terminate()

    def _communicate(self, request: bytes, output: Future[bytes]) -> None:
        """Send the request to the process, and put all that it prints into `output`.

        Its stdin stays open, since the end of stdin tells it that the server has gone.
        """
        reply = b""
        with suppress(BrokenPipeError), self._process as process:
            assert process.stdin
            assert process.stdout
            process.stdin.write(request + b"\n")
            process.stdin.flush()
            reply = process.stdout.read()
        output.set_result(reply)


class CallRunner:
    """Starts tool calls, and keeps each by its number until its result has been collected."""

    def __init__(self, wait_seconds: float) -> None:
        self._wait_seconds = wait_seconds
        self._open: dict[int, RunningCall] = {}
        self._cancelled: deque[int] = deque(maxlen=KEPT_CANCELLED_CALLS)
        self._numbers = itertools.count(1)

    async def make(self, tool: str, arguments: Mapping[str, object], folder: Path) -> Result:
        """Start a call of `tool` in `folder`, and return its result or a `still_running` notice."""
        if not os.path.isdir(folder):  # noqa: PTH112 (Path raises on a name that is too long)
            raise FactoryError(f"{str(folder)[:200]!r} is no folder. Give the project's path.")
        running = [call for call in self._open.values() if not call.output.done()]
        if len(running) >= MAX_RUNNING_CALLS:
            raise RefusedError(f"{MAX_RUNNING_CALLS} calls are running. Wait for one to end.")
        request = json.dumps({"tool": tool, "arguments": arguments}).encode()
        number = next(self._numbers)
        self._open[number] = RunningCall(request, folder)
        return await self.wait(number)

    async def wait(self, number: int) -> Result:
        """Return a call's result, or a `still_running` notice if it does not come in time.

        Editors give up on a call after a minute or so, and planning takes longer.
        """
        self._require_not_cancelled(number)
        if not (call := self._open.get(number)):
            raise FactoryError(f"No call {number} is open. Its result may have been given already.")
        try:
            await asyncio.wait([call.output], timeout=self._wait_seconds)
        except asyncio.CancelledError:
            self._cancelled.append(number)
            self._open.pop(number, call).stop()
            raise
        self._require_not_cancelled(number)  # Another `wait` for it may have been cancelled.
        if not call.output.done():
            return {"still_running": number, "next": f"Call `wait` with call={number}."}
        self._open.pop(number, None)
        try:
            reply: Result = json.loads(call.output.result())
        except ValueError:
            raise FactoryError("The call died. The server's stderr may say why.") from None
        if "error" in reply:
            raise FactoryError(reply["error"])
        return reply

    def _require_not_cancelled(self, number: int) -> None:
        """Raise FactoryError if the call was stopped by a cancel."""
        if number in self._cancelled:
            raise FactoryError(
                f"Call {number} was stopped, since a request for it was cancelled. It has no "
                "result. Check what it had done by then, and make the call again."
            )

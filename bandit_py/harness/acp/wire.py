"""Carries the library's messages over a child's pipes, and drops whatever is not a message."""

import asyncio
import json

from bandit_py.harness.streams.json_lines import Event, Lines
from bandit_py.system.process.runner import StdinFeed

# Far above other streams' limit: a request that is dropped leaves the agent waiting.
MAX_LINE_BYTES = 64 * 1024 * 1024


class AcpTransport:
    def __init__(self) -> None:
        self.feed = StdinFeed()
        self._lines = Lines(self._read_line, MAX_LINE_BYTES)
        self._messages: asyncio.Queue[Event | None] = asyncio.Queue()

    def read(self, chunk: bytes) -> None:
        self._lines.write(chunk)

    def end(self) -> None:
        self._lines.write(b"\n")
        self._messages.put_nowait(None)

    async def send(self, message: Event) -> None:
        self.feed.write(_encode(message) + b"\n")

    async def receive(self) -> Event | None:
        await asyncio.sleep(0)  # Each message is handled before the next, or the end, is seen.
        return await self._messages.get()

    async def close(self) -> None:
        self.feed.close()

    def _read_line(self, line: bytearray) -> None:
        try:
            # Twice, to mend the half characters that agents leave where they cut a text.
            message = json.loads(_encode(json.loads(line.decode("utf-8-sig", errors="replace"))))
        except (ValueError, RecursionError):
            return
        match message:
            case {"jsonrpc": "2.0", "method": str()} | {"jsonrpc": "2.0", "result": _}:
                self._messages.put_nowait(message)
            case {"jsonrpc": "2.0", "error": error}:
                error = error if isinstance(error, dict) else {"message": error}
                self._messages.put_nowait(message | {"error": error})


def _encode(message: object) -> bytes:
    return json.dumps(message, ensure_ascii=False).encode(errors="replace")

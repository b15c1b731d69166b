"""Carries the library's messages over a child's pipes, and drops whatever is not a message."""

import asyncio
import json

from bandit_py.harness.streams.json_lines import Event, LineSplitter
from bandit_py.system.process.runner import StdinFeed

# Far above other streams' limit: a request that is dropped leaves the agent waiting.
MAX_LINE_BYTES = 64 * 1024 * 1024


class AcpTransport:
    """Carries JSON-RPC messages between the `acp` library and the agent's process."""

    def __init__(self) -> None:
        self.feed = StdinFeed()
        self._lines = LineSplitter(self._read_line, MAX_LINE_BYTES)
        self._messages: asyncio.Queue[Event | None] = asyncio.Queue()

    def read(self, chunk: bytes) -> None:
        """Queue the messages that this chunk of the agent's stdout completes."""
        self._lines.write(chunk)

    def end(self) -> None:
        """Read the last line, and signal that the agent's output has ended."""
        self._lines.write(b"\n")
        self._messages.put_nowait(None)

    async def send(self, message: Event) -> None:
        """Write a message to the agent's stdin."""
        self.feed.write(_encode(message) + b"\n")

    async def receive(self) -> Event | None:
        """Wait for the agent's next message. Returns None once its output has ended."""
        await asyncio.sleep(0)  # Each message is handled before the next, or the end, is seen.
        return await self._messages.get()

    async def close(self) -> None:
        """Close the agent's stdin."""
        self.feed.close()

    def _read_line(self, line: bytearray) -> None:
        """Queue the line if it is a JSON-RPC message, and drop it otherwise."""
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
    """Return the message as UTF-8 JSON, with unpaired surrogates replaced."""
    return json.dumps(message, ensure_ascii=False).encode(errors="replace")

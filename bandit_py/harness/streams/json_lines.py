"""The base of the formats that print one JSON object a line."""

from collections.abc import Callable
from typing import Any

import orjson

from bandit_py.core.secrets import Redact
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Sink
from bandit_py.harness.streams.stream import Stream

MAX_LINE_BYTES = 4 * 1024 * 1024
MAX_AMOUNT = 1e12  # Beyond any real count, price or time, and small enough to add up.

Event = dict[str, Any]


class EventStream(Stream):
    """Parses stdout as one JSON event a line, and skips every other line."""

    def __init__(self, sink: Sink, mark: Redact) -> None:
        super().__init__(sink, mark)
        self._lines = LineSplitter(self._read_line)

    def read_stdout(self, chunk: bytes) -> None:
        """Read the events whose lines this chunk completes."""
        self._lines.write(chunk)

    def _close(self, status: int | None) -> None:
        """Read the last line, even if it has no line end."""
        self._lines.write(b"\n")

    def _read_line(self, line: bytearray) -> None:
        """Read the line as an event if it is a JSON object."""
        try:
            event = orjson.loads(line)
        except orjson.JSONDecodeError:
            return
        if isinstance(event, dict):
            self._read_event(event)

    def _read_event(self, event: Event) -> None:
        """Update the turn from one event.

        A subclass matches the types along with the shape, so that a malformed event is ignored.
        """


class LineSplitter:
    """Splits chunks into lines, and drops those over the limit without holding them."""

    def __init__(
        self, read_line: Callable[[bytearray], None], limit_bytes: int = MAX_LINE_BYTES
    ) -> None:
        self._limit_bytes = limit_bytes
        self._read_line = read_line
        self._line = bytearray()

    def write(self, chunk: bytes) -> None:
        """Add a chunk, and pass each line that it completes to the callback."""
        for index, piece in enumerate(chunk.split(b"\n")):
            if index:
                line = self._line
                self._line = bytearray()
                if 0 < len(line) <= self._limit_bytes:
                    self._read_line(line)
            if len(self._line) <= self._limit_bytes:
                self._line += piece


def usage_of(fields: object, fresh: str, cache_read: str, cache_write: str, output: str) -> Usage:
    """Return the token counts in the dict `fields`, given the key under which each is found."""
    return Usage(
        input_tokens=count(fields, fresh),
        cache_read_tokens=count(fields, cache_read),
        cache_write_tokens=count(fields, cache_write),
        output_tokens=count(fields, output),
    )


def count(fields: object, key: str) -> int:
    """Return the number under `key` as an integer, or 0 if it is missing or not a sane count."""
    return int(amount(fields, key) or 0)


def amount(fields: object, key: str) -> float | None:
    """Return the positive number under `key`, or None if there is none.

    Zero gives None too, since agents report a cost of 0 for a model that has no price.
    """
    value = fields.get(key) if isinstance(fields, dict) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 < value < MAX_AMOUNT else None

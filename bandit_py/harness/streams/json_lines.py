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
    def __init__(self, sink: Sink, mark: Redact) -> None:
        super().__init__(sink, mark)
        self._lines = Lines(self._read_line)

    def read_stdout(self, chunk: bytes) -> None:
        self._lines.write(chunk)

    def _close(self, status: int | None) -> None:
        self._lines.write(b"\n")

    def _read_line(self, line: bytearray) -> None:
        try:
            event = orjson.loads(line)
        except orjson.JSONDecodeError:
            return
        if isinstance(event, dict):
            self._read_event(event)

    def _read_event(self, event: Event) -> None:
        """Match the types along with the shape, so that an odd event falls through."""


class Lines:
    """Splits chunks into lines, and drops those over the limit without holding them."""

    def __init__(
        self, read_line: Callable[[bytearray], None], limit_bytes: int = MAX_LINE_BYTES
    ) -> None:
        self._limit_bytes = limit_bytes
        self._read_line = read_line
        self._line = bytearray()

    def write(self, chunk: bytes) -> None:
        for index, piece in enumerate(chunk.split(b"\n")):
            if index:
                line, self._line = self._line, bytearray()
                if 0 < len(line) <= self._limit_bytes:
                    self._read_line(line)
            if len(self._line) <= self._limit_bytes:
                self._line += piece


def usage_of(fields: object, fresh: str, cache_read: str, cache_write: str, output: str) -> Usage:
    """Given what the format calls each count."""
    return Usage(
        input_tokens=count(fields, fresh),
        cache_read_tokens=count(fields, cache_read),
        cache_write_tokens=count(fields, cache_write),
        output_tokens=count(fields, output),
    )


def count(fields: object, key: str) -> int:
    return int(amount(fields, key) or 0)


def amount(fields: object, key: str) -> float | None:
    """A positive number, or None: agents report a cost of 0 for a model that has no price."""
    value = fields.get(key) if isinstance(fields, dict) else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if 0 < value < MAX_AMOUNT else None

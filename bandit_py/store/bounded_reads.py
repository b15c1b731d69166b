"""Reads a pipe or a device that was named in place of a file, within limits."""

import os
import select
import time

from bandit_py.core.errors import FactoryError

MAX_STREAM_BYTES = 20_000_000
WRITER_SECONDS = 1  # For a program to open the other end of a named pipe.
STREAM_SECONDS = 30
_CHUNK_BYTES = 65_536


def open_at_once(path: str, flags: int) -> int:
    """Open a file for `open`, without the endless wait for a named pipe's writer."""
    return os.open(path, flags | os.O_NONBLOCK)


def read_stream(
    descriptor: int, name: str, limit_bytes: int | None, seconds: float = STREAM_SECONDS
) -> bytes:
    """Read a non-blocking descriptor to its end, or refuse one that is too long or too slow."""
    limit = MAX_STREAM_BYTES if limit_bytes is None else limit_bytes
    deadline = time.monotonic() + seconds
    content = bytearray()
    while time.monotonic() < deadline:
        is_ready = select.select([descriptor], [], [], min(WRITER_SECONDS, seconds))[0]
        try:
            chunk = os.read(descriptor, _CHUNK_BYTES)
        except BlockingIOError:
            continue
        if not (chunk or is_ready or content):
            raise FactoryError(f"{name} is a pipe that nothing writes to. Name a regular file.")
        if not chunk:
            return bytes(content)
        content += chunk
        if len(content) > limit:
            raise FactoryError(f"{name} is over the limit of {limit:,} bytes. Name a regular file.")
    raise FactoryError(
        f"{name} did not end within {seconds:g} seconds. Save it to a file, and name that."
    )

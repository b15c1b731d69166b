"""Reads a file as an agent adds to it."""

import os
import stat
from contextlib import suppress
from pathlib import Path

MAX_READ_BYTES = 4 * 1024 * 1024  # At a time.


class FileFollower:
    """Reads a growing file, and remembers how far it has read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0

    def read_new(self) -> bytes:
        """Return the bytes that were added since the last call.

        The file is the agent's to replace, so a link or a pipe in its place reads as empty.
        """
        with suppress(OSError, ValueError):
            descriptor = os.open(self.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
            try:
                if stat.S_ISREG(os.fstat(descriptor).st_mode):
                    chunk = os.pread(descriptor, MAX_READ_BYTES, self._offset)
                    self._offset += len(chunk)
                    return chunk
            finally:
                os.close(descriptor)
        return b""

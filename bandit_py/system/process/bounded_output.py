"""Keeps a bounded part of a stream of any size."""

KEPT_BYTES = 256 * 1024


class BoundedOutput:
    """Collects a stream, and keeps only its start and end once it exceeds `limit_bytes`."""

    def __init__(self, limit_bytes: int = KEPT_BYTES) -> None:
        self._half = limit_bytes // 2
        self._start = bytearray()
        self._end = bytearray()
        self._total = 0

    def write(self, chunk: bytes) -> None:
        """Add a chunk of the stream, dropping from the middle whatever exceeds the limit."""
        self._total += len(chunk)
        room = self._half - len(self._start)
        self._start += chunk[:room]
        self._end += chunk[room:]
        del self._end[: -self._half]

    def text(self) -> str:
        """Return what was kept as text, with a note of how many bytes were left out."""
        dropped = self._total - len(self._start) - len(self._end)
        gap = f"\n[... {dropped:,} bytes left out ...]\n".encode() if dropped else b""
        return (self._start + gap + self._end).decode(errors="replace")

"""Prints the daemon's output on a thread, so that a stopped terminal holds up no work."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Self, TypeVar

T = TypeVar("T")
MAX_WAITING_LINES = 10_000


class Printer:
    """Calls printing functions in order. Leaving its `with` block waits for the last of them."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._calls: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._dropped = 0
        self._thread = threading.Thread(target=self._run, name="printer", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._calls.put(None)
        self._thread.join()

    def queued(self, show: Callable[[T], None]) -> Callable[[T], None]:
        """Return a version of `show` that never waits."""

        def put(value: T) -> None:
            """Queue a call of `show`, or drop it if too many are waiting."""
            if self._calls.qsize() < MAX_WAITING_LINES:
                self._calls.put(partial(show, value))
            else:
                self._dropped += 1

        return put

    def flush(self) -> None:
        """Wait until all that was queued so far is printed."""
        printed = threading.Event()
        self._calls.put(printed.set)
        printed.wait()

    def _run(self) -> None:
        """Make the queued calls in order, and say so if some were dropped."""
        for call in iter(self._calls.get, None):
            with suppress(OSError):  # The daemon's work outlives whoever reads its output.
                call()
                if self._dropped and self._calls.qsize() <= 1:
                    self._dropped = 0
                    self._say("Some output was dropped while nobody read it. See: factory events")

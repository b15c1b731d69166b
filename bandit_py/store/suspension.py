"""Puts off Ctrl+Z while this process holds a lock that other processes wait for."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Suspension:
    """Counts the threads that must not be suspended, and suspends the process after the last."""

    def __init__(self) -> None:
        self._mutex = threading.RLock()  # The handler may interrupt the thread that holds it.
        self._holders = 0
        self._is_requested = False

    @contextmanager
    def postponed(self) -> Iterator[None]:
        """Put off a Ctrl+Z until the block, and every other such block, has ended."""
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGTSTP) == signal.SIG_DFL:
            signal.signal(signal.SIGTSTP, self._on_request)
        with self._mutex:
            self._holders += 1
        try:
            yield
        finally:
            with self._mutex:
                self._holders -= 1
                if self._is_requested and not self._holders:
                    self._is_requested = False
                    os.kill(os.getpid(), signal.SIGTSTP)

    def _on_request(self, *_: object) -> None:
        """Handle Ctrl+Z: suspend the process now, or note the request if it is postponed."""
        with self._mutex:
            self._is_requested = self._holders > 0
            if not self._is_requested:
                signal.signal(signal.SIGTSTP, signal.SIG_DFL)
                signal.raise_signal(signal.SIGTSTP)  # It returns once the process is continued.
                signal.signal(signal.SIGTSTP, self._on_request)


SUSPENSION = Suspension()

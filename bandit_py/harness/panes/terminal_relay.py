"""Joins a pane's terminal to one that is the agent's alone.

The agent stays the factory's child, so its keys, cancel token and sandbox never pass through
the multiplexer, and it holds nothing of the pane once its turn is over.
"""

import os
import re
import selectors
import sys
import termios
import threading
import time
import tty
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from bandit_py.core.text import printable
from bandit_py.system.process.runner import CHUNK_BYTES, Command

# Unlike `select`, `poll` takes any descriptor, however many the daemon has open. But on macOS it
# does not support devices.
Selector = selectors.SelectSelector if sys.platform == "darwin" else selectors.PollSelector

POLL_SECONDS = 0.05
ENTER_DELAY_SECONDS = 0.4  # Sooner, and interfaces take Enter for a part of the paste.
MAX_BACKLOG_BYTES = 1 << 20
TAIL_BYTES = 8192
ESCAPES = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|[\]P_^].*?(\x07|\x1b\\)|[()].|[78=>])", re.DOTALL)
CLEAR = b"\x1b[H\x1b[2J"
BRACKETED_PASTE_ON = b"\x1b[?2004h"
# Leaves the second screen, and ends mouse, focus, paste and keyboard modes.
RESTORE = (
    b"\x18\x1b[?2026l\x1b[?1049l\x1b[?1000;1002;1003;1004;1006;2004;2031l"
    b"\x1b[<u\x1b[>4m\x1b[0m\x1b[?25h\x1b7\x1b[r\x1b8\x1b[999B\r\n"
)


class TerminalRelay:
    """Copies bytes both ways between a pane and the agent's pseudo-terminal.

    The arguments are file descriptors. Times are from `time.monotonic`.
    """

    def __init__(self, pane: int, master: int, slave: int) -> None:
        self.is_closed = False
        self.typed_at: float | None = None
        self.drawn_at: float | None = None
        self._pane = pane
        self._master = master
        self._slave = slave
        self._pending = {pane: bytearray(RESTORE + CLEAR), master: bytearray()}
        self._enter_at: float | None = None
        self._takes_pastes = False
        self._tail = b""
        self._lock = threading.Lock()

    def attach(self, command: Command) -> Command:
        """Return the command, wrapped so that it runs on the relay's pseudo-terminal.

        A session leader that opens a terminal makes it its controlling one.
        """
        shell = ("/bin/sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(self._slave))
        return replace(command, argv=[*shell, *command.argv], stdin=None)

    @property
    def is_pasting(self) -> bool:
        """Tell whether pasted text still waits for its Enter."""
        return self._enter_at is not None

    def paste(self, text: str) -> None:
        """Type `text`, then Enter. Nothing in it can act as a key."""
        text = printable(text)
        text = f"\x1b[200~{text}\x1b[201~" if self._takes_pastes else " ".join(text.split())
        with self._lock:
            self._pending[self._master] += text.encode(errors="replace")
            self._enter_at = time.monotonic() + ENTER_DELAY_SECONDS

    def recent_text(self) -> str:
        """Return the text that the agent drew last, without escape sequences.

        It is only for error messages: nothing is decided by the screen.
        """
        with suppress(OSError, EOFError):
            self._transfer(0)  # An agent can be gone before the pump has read what it drew.
        return " ".join(ESCAPES.sub(b" ", self._tail).decode(errors="replace").split())

    def sync_size(self) -> None:
        """Give the agent's terminal the size of the pane."""
        termios.tcsetwinsize(self._master, termios.tcgetwinsize(self._pane))

    def pump(self, stop: threading.Event) -> None:
        """Relay bytes until `stop` is set, or until the pane closes, which sets `is_closed`."""
        try:
            while not stop.is_set():
                self.sync_size()
                self._transfer(POLL_SECONDS)
            self._transfer(0)
        except (OSError, EOFError, termios.error):
            self.is_closed = True

    def _transfer(self, timeout: float) -> None:
        """Wait up to `timeout` seconds, move the bytes that are ready, and send any due Enter."""
        other = {self._pane: self._master, self._master: self._pane}
        selector = Selector()
        for end, pending in self._pending.items():
            events = 0
            if len(self._pending[other[end]]) < MAX_BACKLOG_BYTES:
                events |= selectors.EVENT_READ
            if pending:
                events |= selectors.EVENT_WRITE
            if events:
                selector.register(end, events)
        ready = [(key.fd, events) for key, events in selector.select(timeout)]
        with self._lock:
            for end, state in ready:
                with suppress(BlockingIOError):
                    if state & selectors.EVENT_WRITE:
                        written = os.write(end, self._pending[end])
                        del self._pending[end][:written]
                    if state & selectors.EVENT_READ:
                        self._pending[other[end]] += self._read(end)
            if self._enter_at and self._pending[self._master]:
                self._enter_at = time.monotonic() + ENTER_DELAY_SECONDS
            elif self._enter_at and time.monotonic() > self._enter_at:
                self._pending[self._master] += b"\r"
                self._enter_at = None

    def _read(self, end: int) -> bytes:
        """Read a chunk from one end, and note when the agent drew or the person typed."""
        chunk = os.read(end, CHUNK_BYTES)
        if not chunk:
            raise EOFError
        if end == self._master:
            seen = self._tail + chunk
            if BRACKETED_PASTE_ON in seen:
                self._takes_pastes = True
            self._tail = seen[-TAIL_BYTES:]
            self.drawn_at = time.monotonic()
        elif ESCAPES.sub(b"", chunk):  # The rest is the mouse, or the terminal's own answers.
            self.typed_at = time.monotonic()
        return chunk


@contextmanager
def open_relay(pane_tty: str, closing_message: str) -> Iterator[TerminalRelay]:
    """Relay between the pane's terminal and a new pseudo-terminal, in a thread, while in use.

    On exit the pane is restored, and shows `closing_message`.
    """
    with ExitStack() as stack:
        pane = os.open(pane_tty, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        stack.callback(os.close, pane)
        master, slave = os.openpty()
        stack.callback(os.close, master)
        stack.callback(os.close, slave)
        os.set_blocking(master, False)
        relay = TerminalRelay(pane, master, slave)
        stop = threading.Event()
        try:
            tty.setraw(pane, termios.TCSANOW)
            termios.tcflush(pane, termios.TCIFLUSH)  # What was typed at the idle pane.
            relay.sync_size()
        except termios.error as error:
            raise OSError(*error.args) from None
        thread = threading.Thread(target=relay.pump, args=(stop,), daemon=True)
        thread.start()
        try:
            yield relay
        finally:
            stop.set()
            thread.join()
            with suppress(OSError):
                os.write(pane, RESTORE + closing_message.encode() + b"\r\n")

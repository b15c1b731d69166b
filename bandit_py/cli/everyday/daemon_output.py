"""Prints what a daemon in the foreground does."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from bandit_py.cli.output import say, say_event, unfailing
from bandit_py.core import events as e
from bandit_py.core.describe.amounts import format_clock, format_duration
from bandit_py.core.describe.events import is_news
from bandit_py.core.text import one_line

# The wait before a reminder doubles each time, whatever news comes between, so that a night's
# output stays short.
FIRST_SILENCE_SECONDS = 20
LONGEST_SILENCE_SECONDS = 900
LONG_CAUSE_CHARACTERS = 120


class DaemonPrinter:
    """Prints a daemon's events and notices, and after a long silence the steps still running."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._running: dict[int, tuple[e.StepStarted, str]] = {}
        self._printed_at = time.time()
        self._silence = FIRST_SILENCE_SECONDS
        self._cause = ""

    def event(self, event: e.Event) -> None:
        """Keep track of which steps run, and print the event if it is news."""
        with self._lock:
            match event:
                case e.StepStarted():
                    self._running[event.card] = event, ""
                case e.TurnProgressed() if event.card in self._running:
                    self._running[event.card] = self._running[event.card][0], event.action
                case e.StepEnded():
                    self._running.pop(event.card, None)
            if is_news(event):
                self._printed_at = event.time
                if isinstance(event, e.StepFailed):
                    self._cause = one_line(event.fault.message, 400)
                unfailing(say_event)(event)

    def notice(self, text: str) -> None:
        """Print a notice of the daemon's, without repeating a long error that was just printed."""
        if len(self._cause) > LONG_CAUSE_CHARACTERS:
            text = text.replace(self._cause, "see above.")
        unfailing(say)(f"{format_clock(time.time())}       {text}")

    def remind(self, now: float) -> None:
        """Print the steps that are still running, if nothing has been printed for long enough."""
        with self._lock:
            if not self._running or now - self._printed_at < self._silence:
                return
            self._printed_at = now
            self._silence = min(2 * self._silence, LONGEST_SILENCE_SECONDS)
            for started, action in self._running.values():
                line = f"{started.step}: still running after {format_duration(now - started.time)}"
                if action:
                    line += f", {one_line(action, 120)}"
                card = f"#{started.card}"
                unfailing(say)(f"{format_clock(now)} {card:>4}  {line}", "bright_black")

    @contextmanager
    def reminding(self) -> Iterator[None]:
        """Call `remind` regularly on a thread, for as long as the block runs."""
        stopped = Event()

        def keep_reminding() -> None:
            """Call `remind` every few seconds until the block ends."""
            while not stopped.wait(FIRST_SILENCE_SECONDS / 4):
                self.remind(time.time())

        Thread(target=keep_reminding, daemon=True).start()
        try:
            yield
        finally:
            stopped.set()

"""Tells a running daemon's story, and breaks a long silence with what is still going on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Lock, Thread

from bandit_py.cli.output import say, say_event, unfailing
from bandit_py.core import events as e
from bandit_py.core.describe.events import format_clock, is_news
from bandit_py.core.text import one_line

# The silence that is borne doubles each time, so that a night's output stays short.
FIRST_SILENCE_SECONDS = 20
LONGEST_SILENCE_SECONDS = 600
LONG_CAUSE_CHARACTERS = 120


class Narrator:
    def __init__(self) -> None:
        self._lock = Lock()
        self._running: dict[int, tuple[e.StepStarted, str]] = {}
        self._spoke_at, self._silence, self._cause = time.time(), FIRST_SILENCE_SECONDS, ""

    def event(self, event: e.Event) -> None:
        with self._lock:
            match event:
                case e.StepStarted():
                    self._running[event.card] = event, ""
                case e.TurnProgressed() if event.card in self._running:
                    self._running[event.card] = self._running[event.card][0], event.action
                case e.StepEnded():
                    self._running.pop(event.card, None)
            if is_news(event):
                self._spoke_at, self._silence = time.time(), FIRST_SILENCE_SECONDS
                if isinstance(event, e.StepFailed):
                    self._cause = one_line(event.fault.message, 400)
                unfailing(say_event)(event)

    def notice(self, text: str) -> None:
        if len(self._cause) > LONG_CAUSE_CHARACTERS:
            text = text.replace(self._cause, "see above.")
        unfailing(say)(f"{format_clock(time.time())}       {text}")

    def remind(self, now: float) -> None:
        with self._lock:
            if not self._running or now - self._spoke_at < self._silence:
                return
            self._spoke_at, self._silence = now, min(2 * self._silence, LONGEST_SILENCE_SECONDS)
            for started, action in self._running.values():
                line = f"{started.step}: still running after {_span(now - started.time)}"
                line += f", {one_line(action, 80)}" if action else ""
                unfailing(say)(
                    f"{format_clock(now)} {f'#{started.card}':>4}  {line}", "bright_black"
                )

    @contextmanager
    def reminding(self) -> Iterator[None]:
        over = Event()

        def keep_reminding() -> None:
            while not over.wait(FIRST_SILENCE_SECONDS / 4):
                self.remind(time.time())

        Thread(target=keep_reminding, daemon=True).start()
        try:
            yield
        finally:
            over.set()


def _span(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"

"""Notes what slow thing a thread is doing, and adds up the time of each.

Code marks a slow block with `doing`. That has no effect unless the thread is `recording`.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from bandit_py.core.events.activities import ActivityKind, TimeSpent

LEAST_SECONDS = 0.01  # Less is not worth its bytes in the log.


@dataclass(frozen=True)
class Activity:
    """Something slow that a step may wait for."""

    kind: ActivityKind
    name: str  # Time is added up under this.
    text: str  # A person sees this while it goes on.


class ActivityRecorder:
    """One thread's current activity, which other threads may read, and the time of each so far."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.current: Activity | None = None
        self._clock = clock
        self._since = clock()
        self._seconds: dict[tuple[ActivityKind, str], float] = defaultdict(float)

    def switch_to(self, activity: Activity | None) -> None:
        """Give the time since the last switch to the current activity, and go on with another."""
        now = self._clock()
        if self.current:
            self._seconds[self.current.kind, self.current.name] += now - self._since
        self.current = activity
        self._since = now

    def totals(self) -> tuple[TimeSpent, ...]:
        """Return the time of each activity."""
        return tuple(
            TimeSpent(kind=kind, name=name, seconds=round(seconds, 3))
            for (kind, name), seconds in self._seconds.items()
            if seconds >= LEAST_SECONDS
        )


_recorder: ContextVar[ActivityRecorder | None] = ContextVar("recorder", default=None)


@contextmanager
def recording(recorder: ActivityRecorder) -> Iterator[None]:
    """Send this thread's activities to the recorder while the block runs."""
    token = _recorder.set(recorder)
    try:
        yield
    finally:
        _recorder.reset(token)


@contextmanager
def doing(kind: ActivityKind, name: str, text: str) -> Iterator[None]:
    """Mark the block as an activity. It interrupts the one around it."""
    recorder = _recorder.get() or ActivityRecorder()
    outer = recorder.current
    # A probe is a run of a check, so that check is no activity of its own.
    is_probe = kind == "check" and outer is not None and outer.kind == "probes"
    recorder.switch_to(outer if is_probe else Activity(kind, name, text))
    try:
        yield
    finally:
        recorder.switch_to(outer)

"""Reads the log's events, and follows the log as it grows."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager

from bandit_py.actions.factory import Factory
from bandit_py.core.events import Event
from bandit_py.core.state import State
from bandit_py.store.log import Log

FOLLOW_SECONDS = 1.0


def read_events(factory: Factory, follow: bool) -> Iterator[tuple[Event, bytes]]:
    """Yield each event with its line in the log. With `follow`, keep waiting for new ones."""
    log = Log(factory.project.events)
    sessions = sessions_as_log_grows(factory) if follow else [factory.session()]
    for session in sessions:
        with session as state:
            unread = max(0, state.seq - log.position.seq)
        # Read without the lock, since a pager may hold us up; stop short of a line being written.
        yield from itertools.islice(log.read_tail(), unread)


def sessions_as_log_grows(
    factory: Factory, *numbers: int
) -> Iterator[AbstractContextManager[State]]:
    """Yield a session at once, and another whenever the log may have grown, without end.

    Only the first records edits to files, so that a file that is being edited is left alone.
    """
    yield factory.session(*numbers)
    from bandit_py.store import file_watcher

    for _ in file_watcher.changes([factory.project.events], threading.Event(), FOLLOW_SECONDS):
        yield factory.store.locked()

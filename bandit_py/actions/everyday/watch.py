"""Follows the log and the live transcripts, for the dashboard."""

import os
import sqlite3
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot, snapshot_of
from bandit_py.actions.factory import Factory, Warn, factory_at
from bandit_py.actions.inspect.past_state import PastState, latest_events
from bandit_py.actions.steer.pause_stop import is_running
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import FactoryError
from bandit_py.store import file_watcher
from bandit_py.store.locks import daemon_runs
from bandit_py.store.projections.thread import ThreadEntry, thread_of

KEPT_EVENTS = 300
TAIL_BYTES = 2_000
REST_SECONDS = 0.25  # Between two refreshes, so that a burst of events is drawn once.
LOCK_POLL_SECONDS = 2.0  # A daemon's death writes no event, so its lock is tried this often.
WATCH_STEP_MS = 100
READ_ERRORS = (FactoryError, OSError, sqlite3.Error)


class Watcher:
    """Calls `show` with a new snapshot, from a thread of its own, whenever something changes."""

    def __init__(
        self, factory: Factory, show: Callable[[DashboardSnapshot], object], warn: Warn
    ) -> None:
        self._project = factory.project
        self._show = show
        self._warn = warn
        self.moment: int | None = None  # The event to show the state at. None is the present.
        self.pinned: int | None = None  # A card to include in each snapshot, however old it is.
        self.found: tuple[int, ...] = ()  # Older cards that a search found, to include as well.
        self._stop = threading.Event()
        self._refresh_due = threading.Event()
        self._skip_rest = threading.Event()
        self._snapshot_thread = threading.Thread(target=self._follow, daemon=True)
        self._file_thread = threading.Thread(target=self._watch_files, daemon=True)
        self._events: deque[e.Event] = deque(maxlen=KEPT_EVENTS)
        self._changed_cards: set[int] = set()
        self._past: PastState | None = None
        self._last_inputs: object = None
        with factory.store.locked() as state:
            self._events.extend(latest_events(factory.store.log, KEPT_EVENTS))
            runs = daemon_runs(self._project)
            first = snapshot_of(state, list(self._events), runs, time.time(), None, {})
        self.first = self._with_tails(first)
        self._present = self.first
        self._past_snapshot: DashboardSnapshot | None = None

    def start(self) -> None:
        """Start the threads that watch the files and build the snapshots."""
        self._snapshot_thread.start()
        self._file_thread.start()

    def stop(self) -> None:
        """Ask both threads to end, and wait for the one that watches the files."""
        self._stop.set()
        self.refresh_now()
        if self._file_thread.is_alive():
            self._file_thread.join()  # Python must not exit under the watch's native code.

    def refresh_now(self) -> None:
        """Refresh the snapshot at once, since the person has just done something."""
        self._refresh_due.set()
        self._skip_rest.set()

    def _watch_files(self) -> None:
        """Ask for a refresh whenever the log or a live transcript changes, until stopped."""
        folders = [self._project.events, self._project.live]
        for _ in file_watcher.changes(folders, self._stop, LOCK_POLL_SECONDS, WATCH_STEP_MS):
            self._refresh_due.set()

    def _follow(self) -> None:
        """Build a snapshot whenever a refresh is due, and show it if it is new, until stopped."""
        factory = factory_at(self._project, self._warn)
        shown = self.first
        factory.store.on_event = self._remember_event
        while not self._stop.is_set():
            self._refresh_due.clear()
            self._skip_rest.clear()
            try:
                snapshot = self._current_snapshot(factory)
            except (*READ_ERRORS, ValueError) as error:
                snapshot = replace(shown, problem=str(error))
                self._last_inputs = None
            if snapshot is not shown:
                shown = snapshot
                self._show(snapshot)
            self._skip_rest.wait(REST_SECONDS)
            self._refresh_due.wait()

    def _remember_event(self, event: e.Event) -> None:
        """Keep a new event for display, and note that its card must be copied again."""
        self._events.append(event)
        self._changed_cards.add(getattr(event, "card", 0))

    def _current_snapshot(self, factory: Factory) -> DashboardSnapshot:
        """Return the snapshot of the present or the chosen moment, rebuilt only if outdated."""
        self._project.live.mkdir(exist_ok=True)
        store = factory.store
        pinned = self.pinned  # Read once, since the dashboard's thread sets these.
        found = self.found
        moment = self.moment
        # The hour is there since a daily budget frees itself with time.
        hour = time.time() // 3600
        inputs = store.log.fingerprint(), is_running(factory), pinned, found, hour
        if inputs != self._last_inputs:
            self._catch_up(factory, pinned)
            self._last_inputs = inputs
            self._past_snapshot = None
        present = self._with_tails(self._present)
        self._present = present
        if moment is None:
            return present
        moment = min(moment, present.state.seq)
        if not (self._past_snapshot and self._past_snapshot.state.seq == moment):
            self._past_snapshot = replace(self._snapshot_at(moment, pinned), present=present)
        return self._past_snapshot

    def _snapshot_at(self, seq: int, pinned: int | None) -> DashboardSnapshot:
        """Return a snapshot of the factory as it was just after event `seq`."""
        if self._past is None:
            self._past = PastState(self._project)
        state = self._past.state_at(seq)
        events = latest_events(self._past.log, KEPT_EVENTS)
        switches = (x for x in events[::-1] if isinstance(x, e.DaemonStarted | e.DaemonStopped))
        ran = state.daemon is not None and not isinstance(next(switches, None), e.DaemonStopped)
        return snapshot_of(state, events, ran, events[-1].time, pinned, {}, self.found)

    def _catch_up(self, factory: Factory, pinned: int | None) -> None:
        """Read the log's new events, and rebuild the snapshot of the present."""
        before = self._present.state
        with factory.store.locked() as state:
            kept = {n: card for n, card in before.cards.items() if n not in self._changed_cards}
            news = [event.seq for event in self._events if event.seq > before.seq]
            is_known = state.seq >= before.seq and news == [*range(before.seq + 1, state.seq + 1)]
            if not is_known:  # The store skipped ahead by its snapshot, or the log is another.
                self._events = deque(latest_events(factory.store.log, KEPT_EVENTS), KEPT_EVENTS)
                kept = {}
                self._past = None
            self._changed_cards.clear()
            runs = daemon_runs(self._project)
            events = list(self._events)
            self._present = snapshot_of(state, events, runs, time.time(), pinned, kept, self.found)

    def _with_tails(self, snapshot: DashboardSnapshot) -> DashboardSnapshot:
        """Return the snapshot with the end of each running turn's transcript."""
        turns = {card.id: card.step.token for card in snapshot.running if card.step}
        tails = {number: _read_tail(self._project.live / token) for number, token in turns.items()}
        return snapshot if tails == snapshot.tails else replace(snapshot, tails=tails)


def card_thread(factory: Factory, card: Card) -> list[ThreadEntry]:
    """Return the entries of the card's conversation, with their stored texts."""
    return thread_of(card, factory.store.blobs)


def _read_tail(path: Path) -> str:
    """Return the last TAIL_BYTES of a file as text, or "" if it cannot be read."""
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return file.read(TAIL_BYTES).decode(errors="ignore")
    return ""

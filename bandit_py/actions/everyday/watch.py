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
REST_SECONDS = 0.25  # Between two looks, so that a burst of events is drawn once.
PULSE_SECONDS = 2.0  # A daemon's death writes no event, so its lock is tried this often.
WATCH_STEP_MS = 100
TROUBLES = (FactoryError, OSError, sqlite3.Error)


class Watcher:
    """Hands `show` a new Sight, from a thread of its own, whenever there is something new."""

    def __init__(
        self, factory: Factory, show: Callable[[DashboardSnapshot], object], warn: Warn
    ) -> None:
        self._project, self._show, self._warn = factory.project, show, warn
        self.moment: int | None = None  # The event to stand at. None is the present.
        self.pinned: int | None = None  # A card to keep in sight, wherever it is.
        self._stop, self._due, self._hurry = (threading.Event() for _ in range(3))
        self._threads = [threading.Thread(target=job) for job in (self._follow, self._listen)]
        self._events: deque[e.Event] = deque(maxlen=KEPT_EVENTS)
        self._touched: set[int] = set()
        self._past: PastState | None = None
        self._seen: object = None
        with factory.store.locked() as state:
            self._events.extend(latest_events(factory.store.log, KEPT_EVENTS))
            runs = daemon_runs(self._project)
            first = snapshot_of(state, list(self._events), runs, time.time(), None, {})
        self.first = self._present = self._with_tails(first)
        self._then: DashboardSnapshot | None = None

    def start(self) -> None:
        for thread in self._threads:
            thread.daemon = True
            thread.start()

    def stop(self) -> None:
        self._stop.set()
        self.hurry()
        if self._threads[1].is_alive():
            self._threads[1].join()  # Python must not exit under the watch's native code.

    def hurry(self) -> None:
        """Look at once: the person has just done something."""
        self._due.set()
        self._hurry.set()

    def _listen(self) -> None:
        folders = [self._project.events, self._project.live]
        for _ in file_watcher.changes(folders, self._stop, PULSE_SECONDS, WATCH_STEP_MS):
            self._due.set()

    def _follow(self) -> None:
        factory, shown = factory_at(self._project, self._warn), self.first
        factory.store.on_event = self._take
        while not self._stop.is_set():
            self._due.clear()
            self._hurry.clear()
            try:
                snapshot = self._look(factory)
            except (*TROUBLES, ValueError) as error:
                snapshot, self._seen = replace(shown, problem=str(error)), None
            if snapshot is not shown:
                self._show(shown := snapshot)
            self._hurry.wait(REST_SECONDS)
            self._due.wait()

    def _take(self, event: e.Event) -> None:
        self._events.append(event)
        self._touched.add(getattr(event, "card", 0))

    def _look(self, factory: Factory) -> DashboardSnapshot:
        self._project.live.mkdir(exist_ok=True)
        store, pinned, moment = factory.store, self.pinned, self.moment
        # The hour is there since a daily budget frees itself with time.
        seen = store.log.fingerprint(), is_running(factory), pinned, time.time() // 3600
        if seen != self._seen:
            self._catch_up(factory, pinned)
            self._seen, self._then = seen, None
        present = self._present = self._with_tails(self._present)
        if moment is None:
            return present
        moment = min(moment, present.state.seq)
        if not (self._then and self._then.state.seq == moment):
            self._past = self._past or PastState(self._project)
            state = self._past.state_at(moment)
            events = latest_events(self._past.log, KEPT_EVENTS)
            marks = (x for x in events[::-1] if isinstance(x, e.DaemonStarted | e.DaemonStopped))
            ran = state.daemon is not None and not isinstance(next(marks, None), e.DaemonStopped)
            then = snapshot_of(state, events, ran, events[-1].time, pinned, {})
            self._then = replace(then, present=present)
        return self._then

    def _catch_up(self, factory: Factory, pinned: int | None) -> None:
        before = self._present.state
        with factory.store.locked() as state:
            kept = {n: card for n, card in before.cards.items() if n not in self._touched}
            news = [event.seq for event in self._events if event.seq > before.seq]
            is_known = state.seq >= before.seq and news == [*range(before.seq + 1, state.seq + 1)]
            if not is_known:  # The store skipped ahead by its snapshot, or the log is another.
                self._events = deque(latest_events(factory.store.log, KEPT_EVENTS), KEPT_EVENTS)
                kept, self._past = {}, None
            self._touched.clear()
            runs = daemon_runs(self._project)
            self._present = snapshot_of(state, list(self._events), runs, time.time(), pinned, kept)

    def _with_tails(self, snapshot: DashboardSnapshot) -> DashboardSnapshot:
        turns = {card.id: card.step.token for card in snapshot.running if card.step}
        tails = {number: _tail(self._project.live / token) for number, token in turns.items()}
        return snapshot if tails == snapshot.tails else replace(snapshot, tails=tails)


def card_thread(factory: Factory, card: Card) -> list[ThreadEntry]:
    return thread_of(card, factory.store.blobs)


def _tail(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return file.read(TAIL_BYTES).decode(errors="ignore")
    return ""

"""The daemon: tails the log, starts the steps that are due, and appends what they return."""

import math
import os
import queue
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from bandit_py.core import events as e
from bandit_py.core.cards.card import OPEN
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.describe.waiting_reasons import describe_wait
from bandit_py.core.errors import FactoryError
from bandit_py.core.ledger.schedule import wants_draw
from bandit_py.core.schedule.agenda import Agenda, schedule
from bandit_py.core.schedule.jobs import due_jobs
from bandit_py.daemon.errands import close_orphans
from bandit_py.daemon.event_hooks import EventHooks
from bandit_py.daemon.file_edits import record_file_edits
from bandit_py.daemon.jobs.lost_commits import check_targets, moved_targets
from bandit_py.daemon.jobs.runner import JobRunner
from bandit_py.daemon.recovery import recover
from bandit_py.daemon.step_runner import RemoteSteps, StepRunner
from bandit_py.steps.branch.card_commits import release_kept
from bandit_py.steps.branch.names import leave_shared_branch
from bandit_py.steps.context import ProjectServices
from bandit_py.store import file_watcher
from bandit_py.store.locks import WAKE_SIGNAL, LockBusyError, daemon_lock
from bandit_py.store.pruning import prune
from bandit_py.store.store import Store, Transaction
from bandit_py.system.git.repository import Git
from bandit_py.system.process import reaper
from bandit_py.system.process.runner import new_token
from bandit_py.system.process.sleep_inhibitor import SleepInhibitor
from bandit_py.system.workspace.pool import WorkspacePool, workspaces_folder

# Files inside card and serf folders are not watched, so they are looked at this often.
IDLE_LOOK_SECONDS = 2.0
BUSY_LOOK_SECONDS = 0.25
PRUNE_SECONDS = 3600
WATCH_STEP_MS = 75  # It can be slow, since commands wake the daemon themselves.


class Daemon:
    def __init__(
        self,
        store: Store,
        run: RunOptions,
        say: Callable[[str], None],
        relay: Callable[[ProjectServices], RemoteSteps] | None = None,
    ) -> None:
        self._store, self._run, self._say = store, run, say
        store.projections.lag_seconds = BUSY_LOOK_SECONDS
        self._token = new_token()
        git = Git(store.project.root, reaper.mark(self._token))
        pool = WorkspacePool(git, workspaces_folder(store.project.root))
        self._services = ProjectServices(store.project, git, pool, store.blobs, store.secrets)
        self._inbox: queue.SimpleQueue[e.Event | None] = queue.SimpleQueue()
        self._steps = StepRunner(
            self._services, self._inbox.put, relay(self._services) if relay else None
        )
        self._chores = JobRunner(self._services, say, lambda: self._inbox.put(None))
        self._listeners = EventHooks(store.project, store.secrets, say)
        self._arrivals: list[e.Event] = []
        self._wakefulness = SleepInhibitor()
        self._stopping = False
        self._looked_at = 0.0
        self._pruned_at = time.monotonic()
        self._told: set[str] = set()

    def run(self, drain: bool, greeting: list[str], flush: Callable[[], None]) -> None:
        """Work until stopped or, with `drain`, idle. `flush` waits for what was said so far."""
        with ExitStack() as stack:
            self._begin(stack, greeting, flush)
            while not self._stopping and time.time() < (self._run.until or math.inf):
                try:
                    agenda = self._tick()
                except LockBusyError as error:
                    self._store.warn(f"The daemon is waiting. {error}")
                    continue
                is_waiting = any(not trouble.stopped for trouble in agenda.waits.values())
                is_busy = bool(self._steps or self._chores) or is_waiting
                self._wakefulness.set(is_busy)
                if not is_busy and (drain or self._has_had_its_cards()):
                    return
                self._collect(self._patience(agenda))

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._stopping = True
        self._inbox.put(None)

    def _tick(self) -> Agenda:
        self._chores.collect()
        git = self._services.git
        check_targets(self._store, git, moved_targets(self._store.state, git))
        self._close_orphans()
        if time.monotonic() - self._pruned_at > PRUNE_SECONDS:
            prune(self._store.project, self._store.state)
            self._pruned_at = time.monotonic()
        with self._store.transaction(self._catch_up) as transaction:
            state = transaction.state
            if wants_draw(state.ledger, state.open_cards()):
                from bandit_py.daemon.thompson_draws import draw_order  # It loads numpy.

                self._store.append(draw_order(state))
            agenda = schedule(state, time.time())
            while events := agenda.events or self._branch_changes(agenda):
                self._store.append(*events)
                agenda = schedule(state, time.time())
            for stop in agenda.stops:
                self._steps.stop(stop.token)
            self._store.append(
                *(self._steps.announce(state, s, time.time()) for s in agenda.starts)
            )
            for start in agenda.starts:
                self._steps.start(state, start.card)
            for card in (card for card in state.open_cards() if card.unread):
                self._steps.pass_on(card)
            self._chores.start(due_jobs(state, time.time()), self._token)
            self._listeners.tell(state)
        self._tell_waits(agenda)
        return agenda

    def _branch_changes(self, agenda: Agenda) -> list[e.CardEvent]:
        """Return the events that take a card off a shared branch before its step starts."""
        for start in agenda.starts:
            card = self._store.state.cards[start.card]
            if events := list(leave_shared_branch(self._store.project, self._services.git, card)):
                return events
        return []

    def _catch_up(self, transaction: Transaction) -> None:
        """Record what the steps have returned, and what people have done to the files."""
        self._record()
        if time.monotonic() - self._looked_at > BUSY_LOOK_SECONDS:
            self._look(transaction)

    def _close_orphans(self) -> None:
        """End the errands whose command died. Waiting for their processes needs no lock."""
        if endings := list(close_orphans(self._store)):
            with self._store.locked() as state:
                self._store.append(*(end for end in endings if end.token in state.errands))

    def _record(self) -> None:
        self._store.append(*self._arrivals)
        arrivals, self._arrivals = self._arrivals, []
        for event in arrivals:
            if isinstance(event, e.StepEnded):
                self._steps.forget(event)

    def _look(self, transaction: Transaction) -> None:
        try:
            record_file_edits(transaction, self._services.git)
        except FactoryError as error:
            self._store.warn(f"{error} Until then the last good version holds.")
        self._looked_at = time.monotonic()

    def _collect(self, seconds: float) -> None:
        """Wait for a step's event or a wake-up, then take all that has come."""
        with suppress(queue.Empty):
            while True:
                if event := self._inbox.get(timeout=seconds):
                    self._arrivals.append(event)
                seconds = 0

    def _patience(self, agenda: Agenda) -> float:
        times = [self._run.until or 0, *(trouble.resume_at for trouble in agenda.waits.values())]
        pauses = (moment - time.time() for moment in times)
        longest = BUSY_LOOK_SECONDS if self._store.projections.behind else IDLE_LOOK_SECONDS
        return min([longest, *(pause for pause in pauses if pause > 0)])

    def _has_had_its_cards(self) -> bool:
        return len(self._store.state.run_cards) >= (self._run.max_cards or math.inf)

    def _tell_waits(self, agenda: Agenda) -> None:
        lines = {describe_wait(name, trouble) for name, trouble in agenda.waits.items()}
        if not self._steps:
            lines |= agenda.halts
        for line in sorted(lines - self._told):
            self._say(line)
        self._told |= lines

    def _begin(self, stack: ExitStack, greeting: list[str], flush: Callable[[], None]) -> None:
        store = self._store
        with store.locked() as state:
            stack.enter_context(daemon_lock(store.project))
            state.open_cards()  # Loads them, for use outside the lock.
        for line in greeting:
            self._say(line)
        # Recovery waits for processes and for git. Only the daemon ends steps, so it needs no lock.
        closed = list(recover(self._services, state, store.warn, bool(self._steps.relay)))
        self._close_orphans()
        flush()  # `start --detach` shows what was said before the next event.
        with store.locked() as state:
            store.append(*closed)
            release_kept(self._services.pool)
            store.append(e.DaemonStarted(pid=os.getpid(), token=self._token, run=self._run))
            for card in (card for card in state.open_cards() if card.step):
                self._steps.start(state, card.id, is_resumed=True)
        stack.callback(self._end)
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(WAKE_SIGNAL, lambda *_: self._inbox.put(None))
            stack.callback(signal.signal, WAKE_SIGNAL, before)
        unwatched = threading.Event()
        watcher = threading.Thread(target=self._watch, args=(unwatched,))
        watcher.start()
        stack.callback(watcher.join)
        stack.callback(unwatched.set)

    def _watch(self, stop: threading.Event) -> None:
        store = self._store
        folders = [store.project.home, store.project.events, *map(store.board.column_folder, OPEN)]
        for changed in file_watcher.changes(folders, stop, IDLE_LOOK_SECONDS, WATCH_STEP_MS):
            if changed:
                self._inbox.put(None)

    def _end(self) -> None:
        self._steps.stop_all()
        self._chores.stop_all()
        self._wakefulness.set(False)
        self._collect(0)
        with self._store.locked():
            self._record()
            self._store.append(e.DaemonStopped())
            self._listeners.tell(self._store.state)
        self._listeners.part()
        prune(self._store.project, self._store.state)
        if self._steps.relay:
            self._steps.relay.close()
        settings = self._store.state.settings
        if not (settings.setup or settings.keep):  # Otherwise they are dear to make again.
            self._services.pool.remove_idle()

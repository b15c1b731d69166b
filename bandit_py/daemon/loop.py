"""The daemon: tails the log, starts the steps that are due, and appends what they return."""

import logging
import math
import os
import queue
import signal
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from bandit_py.core import events as e
from bandit_py.core.cards.card import OPEN_COLUMNS
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.describe.waiting_reasons import describe_backoff
from bandit_py.core.errors import FactoryError
from bandit_py.core.ledger.schedule import wants_draw
from bandit_py.core.schedule.agenda import Agenda, schedule
from bandit_py.core.schedule.jobs import due_jobs
from bandit_py.core.schedule.outages import blame_provider
from bandit_py.core.state import State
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

logger = logging.getLogger(__name__)

# Files inside card and serf folders are not watched, so they are looked at this often.
IDLE_POLL_SECONDS = 2.0
BUSY_POLL_SECONDS = 0.25
PRUNE_SECONDS = 3600
WATCH_STEP_MS = 75  # It can be slow, since commands wake the daemon themselves.


class Daemon:
    """The one process that moves a project's cards: it runs their steps and the background jobs."""

    def __init__(
        self,
        store: Store,
        run: RunOptions,
        say: Callable[[str], None],
        connect_remote: Callable[[ProjectServices], RemoteSteps] | None = None,
    ) -> None:
        """Prepare a daemon that prints by `say`. `connect_remote` links it to workers."""
        self._store = store
        self._options = run
        self._say = say
        store.projections.lag_seconds = BUSY_POLL_SECONDS
        self._token = new_token()
        git = Git(store.project.root, reaper.mark(self._token))
        pool = WorkspacePool(git, workspaces_folder(store.project.root))
        self._services = ProjectServices(store.project, git, pool, store.blobs, store.secrets)
        # It carries the steps' events. None only wakes the loop.
        self._inbox: queue.SimpleQueue[e.Event | None] = queue.SimpleQueue()
        remote = connect_remote(self._services) if connect_remote else None
        self._steps = StepRunner(self._services, self._inbox.put, remote)
        self._jobs = JobRunner(self._services, say, self._wake)
        self._hooks = EventHooks(store.project, store.secrets, say)
        self._unrecorded: list[e.Event] = []
        self._sleep_inhibitor = SleepInhibitor()
        self._stopping = False
        self._files_read_at = 0.0
        self._pruned_at = time.monotonic()
        self._printed_waits: set[str] = set()

    def run(self, drain: bool, greeting: list[str], flush: Callable[[], None]) -> None:
        """Work until stopped or, with `drain`, idle. `flush` waits until the output is printed."""
        with ExitStack() as stack:
            self._start_up(stack, greeting, flush)
            while not self._stopping and time.time() < (self._options.until or math.inf):
                try:
                    agenda = self._tick()
                except LockBusyError as error:
                    self._store.warn(f"The daemon is waiting. {error}")
                    continue
                is_waiting = any(not backoff.stopped for backoff in agenda.waits.values())
                is_busy = self._steps.is_busy or self._jobs.is_busy or is_waiting
                self._sleep_inhibitor.set(is_busy)
                if not is_busy and (drain or self._has_reached_max_cards()):
                    return
                self._wait_for_events(self._seconds_to_next_tick(agenda))

    def stop(self) -> None:
        """Ask the loop to end. It is safe to call in a signal handler."""
        self._stopping = True
        self._wake()

    def _tick(self) -> Agenda:
        """Take one pass through the daemon's phases, and return the agenda that it acted on."""
        self._jobs.collect_ended()
        self._check_landed_commits()
        self._close_orphaned_errands()
        self._prune_if_due()
        with self._store.transaction(self._record_inputs) as transaction:
            self._draw_levers(transaction)
            agenda = self._decide(transaction)
            self._stop_steps(agenda)
            self._start_steps(transaction, agenda)
            self._forward_messages(transaction.state)
            self._jobs.start(due_jobs(transaction.state, time.time()), self._token)
            self._hooks.notify(transaction.state)
        self._print_waits(agenda)
        return agenda

    def _check_landed_commits(self) -> None:
        """Record which landed commits have left a target that moved, or are back on it."""
        git = self._services.git
        check_targets(self._store, git, moved_targets(self._store.state, git))

    def _close_orphaned_errands(self) -> None:
        """End the errands whose command died. Waiting for their processes needs no lock."""
        if endings := list(close_orphans(self._store)):
            with self._store.transaction() as transaction:
                still_open = transaction.state.errands
                transaction.append(*(end for end in endings if end.token in still_open))

    def _prune_if_due(self) -> None:
        """Delete the project's outdated files, once in `PRUNE_SECONDS`."""
        if time.monotonic() - self._pruned_at > PRUNE_SECONDS:
            prune(self._store.project, self._store.state)
            self._pruned_at = time.monotonic()

    def _record_inputs(self, transaction: Transaction) -> None:
        """Record what the steps have returned, and what people have done to the files."""
        self._record_step_events(transaction)
        if time.monotonic() - self._files_read_at > BUSY_POLL_SECONDS:
            try:
                record_file_edits(transaction, self._services.git)
            except FactoryError as error:
                self._store.warn(f"{error} Until then the last good version holds.")
            self._files_read_at = time.monotonic()

    def _record_step_events(self, transaction: Transaction) -> None:
        """Append the events that steps have sent, and drop the steps that have ended."""
        now = time.time()
        events = [blame_provider(transaction.state, event, now) for event in self._unrecorded]
        transaction.append(*events)
        self._unrecorded = []
        for event in events:
            if isinstance(event, e.StepEnded):
                self._steps.forget(event)

    def _draw_levers(self, transaction: Transaction) -> None:
        """Record a new random order of the levers, if the schedule needs one."""
        state = transaction.state
        if wants_draw(state.ledger, state.open_cards()):
            from bandit_py.daemon.thompson_draws import draw_order  # It loads numpy.

            transaction.append(draw_order(state))

    def _decide(self, transaction: Transaction) -> Agenda:
        """Append the schedule's decisions until it has no more, and return its last agenda."""
        while True:
            agenda = schedule(transaction.state, time.time())
            events = agenda.events or self._branch_changes(agenda)
            if not events:
                return agenda
            transaction.append(*events)

    def _branch_changes(self, agenda: Agenda) -> list[e.CardEvent]:
        """Return the events that take a card off a shared branch before its step starts."""
        for start in agenda.starts:
            card = self._store.state.cards[start.card]
            if events := list(leave_shared_branch(self._store.project, self._services.git, card)):
                return events
        return []

    def _stop_steps(self, agenda: Agenda) -> None:
        """Ask the steps that the agenda no longer wants to stop."""
        for stop in agenda.stops:
            self._steps.stop(stop.token)

    def _start_steps(self, transaction: Transaction, agenda: Agenda) -> None:
        """Record the start of each step that is due, and only then run it."""
        state = transaction.state
        transaction.append(*(self._steps.announce(state, s, time.time()) for s in agenda.starts))
        for start in agenda.starts:
            if started := state.cards[start.card].step:
                self._steps.start(state, started)

    def _forward_messages(self, state: State) -> None:
        """Give the user's unread messages to the turns that are running."""
        for card in state.open_cards():
            if card.unread:
                self._steps.forward_messages(card)

    def _print_waits(self, agenda: Agenda) -> None:
        """Print each reason for which the daemon waits, once."""
        lines = {describe_backoff(name, backoff) for name, backoff in agenda.waits.items()}
        if not self._steps.is_busy:
            lines |= agenda.halts
        for line in sorted(lines - self._printed_waits):
            self._say(line)
        self._printed_waits |= lines

    def _wake(self) -> None:
        """Make the loop tick now. Any thread may call it."""
        self._inbox.put(None)

    def _wait_for_events(self, seconds: float) -> None:
        """Wait up to `seconds` for a step's event or a wake-up, then take all that has come."""
        with suppress(queue.Empty):
            while True:
                if event := self._inbox.get(timeout=seconds):
                    self._unrecorded.append(event)
                seconds = 0

    def _seconds_to_next_tick(self, agenda: Agenda) -> float:
        """Return the time until the next poll, the end of a backoff or the run's deadline."""
        moments = [self._options.until or 0]
        moments += [backoff.resume_at for backoff in agenda.waits.values()]
        pauses = (moment - time.time() for moment in moments)
        longest = BUSY_POLL_SECONDS if self._store.projections.behind else IDLE_POLL_SECONDS
        return min([longest, *(pause for pause in pauses if pause > 0)])

    def _has_reached_max_cards(self) -> bool:
        """Tell whether this run has taken up as many cards as `--max-cards` allows."""
        return len(self._store.state.run_cards) >= (self._options.max_cards or math.inf)

    def _start_up(self, stack: ExitStack, greeting: list[str], flush: Callable[[], None]) -> None:
        """Take the daemon's lock, recover from a crash, and put the shutdown on `stack`."""
        store = self._store
        with store.locked() as state:
            stack.enter_context(daemon_lock(store.project))
            state.open_cards()  # Loads them, for use outside the lock.
        for line in greeting:
            self._say(line)
        # Recovery waits for processes and for git. Only the daemon ends steps, so it needs no lock.
        closed = list(recover(self._services, state, store.warn, bool(self._steps.remote)))
        self._close_orphaned_errands()
        flush()  # `start --detach` shows what was said before the next event.
        logger.debug("Daemon %s started, and closed %d steps.", self._token, len(closed))
        with store.transaction() as transaction:
            transaction.append(*closed)
            release_kept(self._services.pool)
            started = e.DaemonStarted(pid=os.getpid(), token=self._token, run=self._options)
            transaction.append(started)
            for card in transaction.state.open_cards():
                if card.step:
                    self._steps.start(transaction.state, card.step, is_resumed=True)
        stack.callback(self._shut_down)
        self._listen_for_wakeups(stack)

    def _listen_for_wakeups(self, stack: ExitStack) -> None:
        """Wake the loop on a command's signal or a change of files, until `stack` closes."""
        if threading.current_thread() is threading.main_thread():
            before = signal.signal(WAKE_SIGNAL, lambda *_: self._wake())
            stack.callback(signal.signal, WAKE_SIGNAL, before)
        stop_watching = threading.Event()
        watcher = threading.Thread(target=self._watch_files, args=(stop_watching,))
        watcher.start()
        stack.callback(watcher.join)
        stack.callback(stop_watching.set)

    def _watch_files(self, stop: threading.Event) -> None:
        """Wake the loop whenever the config, the log or an open column changes, until `stop`."""
        store = self._store
        folders = [
            store.project.home,
            store.project.events,
            *map(store.board.column_folder, OPEN_COLUMNS),
        ]
        for changed in file_watcher.changes(folders, stop, IDLE_POLL_SECONDS, WATCH_STEP_MS):
            if changed:
                self._wake()

    def _shut_down(self) -> None:
        """Stop all steps and jobs, record how they ended, and clean up."""
        self._steps.stop_all()
        self._jobs.stop_all()
        self._sleep_inhibitor.set(False)
        self._wait_for_events(0)
        with self._store.transaction() as transaction:
            self._record_step_events(transaction)
            transaction.append(e.DaemonStopped())
            self._hooks.notify(transaction.state)
        self._hooks.close()
        prune(self._store.project, self._store.state)
        if self._steps.remote:
            self._steps.remote.close()
        settings = self._store.state.settings
        if not (settings.setup or settings.keep):  # Otherwise they are costly to make again.
            self._services.pool.remove_idle()
        logger.debug("Daemon %s stopped.", self._token)

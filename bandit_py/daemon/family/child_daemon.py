"""Starts a child's daemon when there is work for it, and says why if that is of no use."""

import time

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.project_events import describe_pause
from bandit_py.core.describe.waiting_reasons import describe_backoff, full_reason
from bandit_py.core.schedule.budgets import project_overrun
from bandit_py.core.state import State
from bandit_py.core.text import one_line
from bandit_py.daemon.detached import DetachedDaemon
from bandit_py.store.locks import daemon_runs
from bandit_py.store.store import Store

RETRY_SECONDS = 300  # For a child whose daemon gave up, unless somebody has touched either factory.
MAX_DEATHS = 3  # In a row, by a signal.
_NEW_WORK = e.CardCreated | e.CardEdited | e.CardRetried | e.CardApproved | e.MessageSent


class ChildDaemon:
    """The daemon that a parent starts in one child factory."""

    def __init__(self) -> None:
        self._daemon: DetachedDaemon | None = None
        self._started_at_seq = 0
        self._deaths = 0

    def keep_running(
        self, store: Store, cards: list[Card], before: e.ChildReported, nudged_at: float
    ) -> str | None:
        """Start the child's daemon if that can help. Return why `cards` cannot move, or None.

        `before` is the child's last report, and `nudged_at` is when a person last asked the parent
        to go on.
        """
        state = store.state
        ended = self._daemon
        if ended and ended.process.poll() is None:
            return None
        self._daemon = None
        if daemon_runs(store.project):  # A person's, which may never end.
            return None if any(card.step for card in cards) else _why_blocked(state)
        # A new daemon would lift the factory's own pause, which only a person may do.
        if state.pause and (state.pause.by == "person" or nudged_at <= state.pause.time):
            return describe_pause(state.pause)
        if ended and (problem := self._why_ended(state, cards, ended)):
            return problem
        is_untouched = before.problem and before.child_seq == state.seq and nudged_at <= before.time
        if is_untouched and time.time() < before.time + RETRY_SECONDS:
            return before.problem
        self._daemon = DetachedDaemon(store.project, "start", "--drain")
        self._started_at_seq = state.seq
        return None

    def _why_ended(self, state: State, cards: list[Card], ended: DetachedDaemon) -> str | None:
        """Return why the daemon ended with cards left, or None if another start may help."""
        status = ended.process.returncode
        self._deaths = self._deaths + 1 if status < 0 else 0
        if status < 0:
            message = f"Its daemon was killed {self._deaths} times in a row, by signal {-status}."
            return message if self._deaths >= MAX_DEATHS else None
        new_events = (x for card in cards for x in card.events if x.seq > self._started_at_seq)
        if status == 0 or any(isinstance(event, _NEW_WORK) for event in new_events):
            return None  # The work may have come as it was leaving.
        said = one_line(ended.output().rpartition("\n")[2], 500) if status > 1 else None
        return said or _why_blocked(state) or full_reason(state, cards[0]) or "Its daemon stopped."


def _why_blocked(state: State) -> str | None:
    """Describe the pause, spent budget or stopped agent that only a person can lift, if any."""
    overrun = project_overrun(state, state.open_cards(), time.time())
    stopped = [
        describe_backoff(name, backoff)
        for name, backoff in state.backoffs.items()
        if backoff.stopped
    ]
    if state.pause:
        return describe_pause(state.pause)
    return overrun or next(iter(stopped), None)

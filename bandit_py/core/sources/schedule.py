"""Decides when a schedule adds its next card."""

from bandit_py.core import events as e
from bandit_py.core.config.cron import time_after
from bandit_py.core.config.sources import ScheduleSource
from bandit_py.core.state import State

_OPENS_OR_CLOSES = e.CardCreated | e.CardLanded | e.CardCancelled


def open_card(state: State, source: ScheduleSource) -> int | None:
    """Return the number of the schedule's last card if that is still open."""
    last = state.sources[source.name].last_card
    return last if last in state.open_ids else None


def next_time(state: State, source: ScheduleSource) -> float | None:
    """Return the time that the next card is for, or None while the last card is open.

    It is the first time since that card closed. So missed times give one card between them,
    and those that passed while it was open give none.
    """
    known = state.sources[source.name]
    if known.since is None or open_card(state, source):
        return None
    events = state.cards[known.last_card].events if known.last_card else []
    moments = [event.time for event in events if isinstance(event, _OPENS_OR_CLOSES)]
    return time_after(source.cron, max([known.since, *moments]))


def due_time(state: State, source: ScheduleSource, now: float) -> float | None:
    """Return the time for which the schedule owes a card that it may add now, or else None."""
    moment = next_time(state, source)
    if moment is None or moment > now or state.sources[source.name].full_until(source, now):
        return None
    return moment

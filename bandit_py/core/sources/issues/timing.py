"""Decides which cards have news for their issues, and how long to wait after a rate limit."""

from bandit_py.core import events as e
from bandit_py.core.sources.issues.comments import untold
from bandit_py.core.sources.issues.state import issues_sources
from bandit_py.core.state import State

MIN_WAIT_SECONDS = 60  # As GitHub asks.
MAX_WAIT_SECONDS = 3600  # Its hourly limit has started afresh by then.


def cards_with_news(state: State) -> list[int]:
    """Return the cards that have something to tell on their issues."""
    numbers = sorted({*state.open_ids, *state.issues.untold_landings})
    return [number for number in numbers if untold(state, state.cards[number])]


def postponement(state: State, now: float) -> e.IssuesPostponed:
    """Return the wait after a rate limit. It doubles if the limit came back at the next look."""
    poll = min((source.poll_seconds for source in issues_sources(state.settings)), default=0)
    last = state.issues.postponed
    seconds = max(MIN_WAIT_SECONDS, poll)
    if last and now < state.issues.resume_at + seconds:
        seconds = 2 * last.seconds
    return e.IssuesPostponed(seconds=min(seconds, MAX_WAIT_SECONDS))

"""Decides which of the daemon's background jobs are due. A job is no step of any card."""

from collections.abc import Iterator
from dataclasses import dataclass

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.landing_queue import deferred_cards, is_deferral_recent
from bandit_py.core.refiner.trials import finished_trials, is_pass_due
from bandit_py.core.schedule.prerequisites import is_with_child
from bandit_py.core.sources.issues.state import issues_sources
from bandit_py.core.sources.red_target import poll_seconds
from bandit_py.core.sources.schedule import due_time
from bandit_py.core.state import State

READING_REST_SECONDS = 1
FAMILY_REST_SECONDS = 10
DEFERRAL_REST_SECONDS = 1
UNCOMMITTED_REST_SECONDS = 5  # A file may stay uncommitted for days.


@dataclass(frozen=True)
class Job:
    """A piece of the daemon's background work. One job of each name runs at a time."""

    name: str
    subject: str = ""
    rest_seconds: float = 0  # Between two runs by one daemon.


def due_jobs(state: State, now: float) -> Iterator[Job]:
    """Yield the background jobs that have something to do at the time `now`."""
    if any(finished_trials(state)):  # In a pause too, which a harmful edit may have caused.
        yield Job("trial")
    if not state.pause and is_pass_due(state, now):
        yield Job("refine")
    if deferred := deferred_cards(state):
        yield Job("deferrals", rest_seconds=_deferral_rest_seconds(deferred, now))
    if state.family.children:
        is_busy = any(is_with_child(state, card) for card in state.open_cards())
        yield Job("family", rest_seconds=0 if is_busy else FAMILY_REST_SECONDS)
    if not state.pause:
        yield from _readings(state, now)
        yield from _schedules(state, now)
        yield from _issues(state, now)
        if not state.run.only and any(each.kind == "red-target" for each in state.settings.sources):
            yield Job("red_target", rest_seconds=poll_seconds(state.settings))
        if state.lasting.unchecked and not any(card.step for card in state.open_cards()):
            yield from (Job("lasting", target) for target in state.lasting.unchecked)
        if any(card.delivery.pull_request for card in state.open_cards()):
            yield Job("pull_requests", rest_seconds=state.settings.pull_poll_seconds)


def _deferral_rest_seconds(deferred: list[Card], now: float) -> float:
    """Return the time between two looks at what the user has in the way of these landings."""
    if is_deferral_recent(deferred, now):
        return 0
    if any(card.landing.deferral for card in deferred):
        return DEFERRAL_REST_SECONDS
    return UNCOMMITTED_REST_SECONDS


def _schedules(state: State, now: float) -> Iterator[Job]:
    """Yield a job for each schedule that owes a card. A run with `--only` adds none."""
    if state.run.only:
        return
    for source in state.settings.sources:
        if source.kind == "schedule" and due_time(state, source, now):
            yield Job("schedule", source.name)


def _issues(state: State, now: float) -> Iterator[Job]:
    """Yield a look for each `issues` source, and a job for each card that has news to tell."""
    sources = issues_sources(state.settings)
    if not sources or now < state.issues.resume_at:
        return
    from bandit_py.core.sources.issues.timing import cards_with_news

    yield from (Job("issue_comments", str(number)) for number in cards_with_news(state))
    if state.run.only:
        return
    for source in sources:
        yield Job("issues", source.name, rest_seconds=now % source.poll_seconds)


def _readings(state: State, now: float) -> Iterator[Job]:
    """Yield the jobs that read the ledger's measures: after a lever's card lands, and when due.

    A reading after a landing waits one period of its measure, so that outside data can show it.
    """
    ledger = state.ledger
    for card, pull in ledger.pulls.items():
        if now >= pull.landed_at + _period_seconds(state, pull.lever):
            yield Job("survey", str(card))
    if ledger.due_measures(now):
        # With no rest, slow measures on short periods would keep `--drain` busy for ever.
        yield Job("measure", rest_seconds=READING_REST_SECONDS)


def _period_seconds(state: State, lever_name: str) -> float:
    """Return the time between two readings of a lever's measure, or 0 if it has no period."""
    lever_state = state.ledger.levers.get(lever_name)
    if lever_state is None:
        return 0
    measure_state = state.ledger.measures.get(lever_state.lever.measure)
    if measure_state is None:
        return 0
    return measure_state.measure.every_seconds or 0

"""Reads what the plots show. Of the log, it reads only their period."""

import time
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.child_spending import child_turns
from bandit_py.actions.inspect.past_state import events_since
from bandit_py.core.spending import SpentTurn, spent_turns
from bandit_py.core.timeline import StepRun, step_runs
from bandit_py.store.locks import daemon_runs


@dataclass(frozen=True)
class Activity:
    """The turns and the steps between `since` and `until`."""

    since: float
    until: float
    turns: list[SpentTurn]  # With those of child factories, as in the story.
    runs: list[StepRun]
    problems: list[str]  # Child factories that could not be read.


def read_activity(factory: Factory, hours: float) -> Activity:
    """Return what was spent and which steps ran in the last `hours`."""
    with factory.session() as state:
        now = time.time()
        since = now - hours * 3600
        cards = state.open_cards()
        spawns = [child.spawn for child in state.family.children.values()]
        alive_at = now if daemon_runs(factory.project) else None
    # A month takes a while, and needs no lock, since what was written never changes.
    events = list(events_since(factory.store.log, since))[::-1]
    turns = spent_turns(events)
    problems: list[str] = []
    for spawn in spawns:
        turns += child_turns(spawn, since, factory.store.warn, problems)
    older = [card.step for card in cards if alive_at and card.step and card.step.time < since]
    runs = step_runs([*older, *events], since, alive_at)
    return Activity(since, now, turns, runs, problems)


def card_titles(factory: Factory, numbers: set[int]) -> dict[int, str]:
    """Return the titles of the cards with these numbers."""
    with factory.store.locked() as state:
        return {number: state.card(number).spec.title for number in numbers}

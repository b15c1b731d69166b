"""The morning's page: what happened since a given time."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.past_state import ended_errands
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.waiting_reasons import obstacles
from bandit_py.core.errors import FactoryError
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.daemon.family.relatives import open_child
from bandit_py.store.locks import daemon_runs
from bandit_py.store.store import Store


@dataclass(frozen=True)
class NightReport:
    since: float
    state: State
    landed: list[Card]
    review: list[Card]
    unfinished: list[Card]
    spent: Usage
    children: dict[str, Usage]  # Their parts of that, each with those below it.
    unpriced_turns: int
    obstacles: list[str]
    daemon_runs: bool


def report(factory: Factory, hours: float) -> NightReport:
    since = time.time() - hours * 3600
    with factory.session() as state:
        children, missed = {}, list[str]()
        for name, child in state.family.children.items():
            children[name] = list(_spent_below(child.spawn, since, factory.store.warn, missed))
        spent = [*_spent(factory.store, since), *itertools.chain(*children.values())]
        return NightReport(
            since=since,
            state=state,
            landed=[card for card in _recent(state, since) if _has_landed(card, since)],
            review=[card for card in state.open_cards() if card.column == "review"],
            unfinished=[card for card in state.open_cards() if card.is_active],
            spent=sum(spent, Usage()),
            children={name: sum(turns, Usage()) for name, turns in children.items() if turns},
            unpriced_turns=sum(usage.cost_usd is None for usage in spent),
            obstacles=[*obstacles(state, time.time()), *missed],
            daemon_runs=daemon_runs(factory.project),
        )


def _recent(state: State, since: float) -> list[Card]:
    return [card for card in state.all_cards() if card.events[-1].time >= since]


def _spent(store: Store, since: float) -> list[Usage]:
    """By each turn. Only under the lock."""
    ends = [
        event
        for card in _recent(store.state, since)
        for event in card.events
        if isinstance(event, e.TurnEnded) and event.time >= since
    ]
    errands = itertools.takewhile(lambda end: end.time >= since, ended_errands(store.log))
    turns = [*(end.turn for end in ends), *(end.turn for end in errands)]
    return [turn.usage for turn in turns if turn]


def _spent_below(
    spawn: e.ChildSpawned, since: float, warn: Callable[[str], None], missed: list[str]
) -> Iterator[Usage]:
    """From the child's own log, since it works on while no daemon here takes its reports."""
    try:
        store = open_child(spawn, warn)
        with store.locked() as state:
            spent, children = _spent(store, since), list(state.family.children.values())
    except (FactoryError, OSError) as error:
        missed.append(f"What {spawn.name} spent is not counted. {error}")
        return
    yield from spent
    for child in children:
        yield from _spent_below(child.spawn, since, warn, missed)


def _has_landed(card: Card, since: float) -> bool:
    """One that was migrated as done has not."""
    is_landing = isinstance(card.dialogue.last_event, e.CardLanded | e.CardMirrored)
    return card.column == "done" and is_landing and card.dialogue.last_event.time >= since

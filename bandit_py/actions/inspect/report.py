"""`factory report`: what happened since a given time."""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.past_state import ended_errands
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.test_changes import is_accepted_by_reviewers
from bandit_py.core.describe.waiting_reasons import obstacles
from bandit_py.core.errors import FactoryError
from bandit_py.core.state import State
from bandit_py.core.time_and_money import Key, Part, split_into_parts
from bandit_py.core.usage import Usage
from bandit_py.daemon.family.relatives import open_child
from bandit_py.store.locks import daemon_runs
from bandit_py.store.store import Store


@dataclass(frozen=True)
class ActivityReport:
    """What landed, what waits and what was spent since the time `since`."""

    since: float
    state: State
    landed: list[Card]
    review: list[Card]
    unfinished: list[Card]
    spent: Usage
    children: dict[str, Usage]  # Each child's share of `spent`, with its descendants.
    unpriced_turns: int
    parts: dict[Key, Part]  # Where the cards' time and `spent` went.
    obstacles: list[str]
    daemon_runs: bool


def report(factory: Factory, hours: float) -> ActivityReport:
    """Return the report of the last `hours`, with what the child factories spent."""
    now = time.time()
    since = now - hours * 3600
    with factory.session() as state:
        children = {}
        missed: list[str] = []
        for name, child in state.family.children.items():
            children[name] = list(
                _child_turn_usages(child.spawn, since, factory.store.warn, missed)
            )
        turns = _turn_usages(factory.store, since)
        for name, usages in children.items():
            turns += [(("child", f"the child factory {name}"), usage) for usage in usages]
        spent = [usage for _, usage in turns]
        cards = {card.id: card for card in (*_recent_cards(state, since), *state.open_cards())}
        landed = [card for card in _recent_cards(state, since) if _has_landed(card, since)]
        # No person has read the test changes that reviewers accepted, so those come first.
        landed.sort(key=lambda card: not is_accepted_by_reviewers(card))
        return ActivityReport(
            since=since,
            state=state,
            landed=landed,
            review=[card for card in state.open_cards() if card.column == "review"],
            unfinished=[card for card in state.open_cards() if card.is_active],
            spent=sum(spent, Usage()),
            children={name: sum(each, Usage()) for name, each in children.items() if each},
            unpriced_turns=sum(1 for usage in spent if usage.cost_usd is None),
            parts=split_into_parts(cards.values(), turns, since, now),
            obstacles=[*obstacles(state, time.time()), *missed],
            daemon_runs=daemon_runs(factory.project),
        )


def _recent_cards(state: State, since: float) -> list[Card]:
    """Return the cards that have had an event since the time `since`."""
    return [card for card in state.all_cards() if card.events[-1].time >= since]


def _turn_usages(store: Store, since: float) -> list[tuple[Key, Usage]]:
    """Return the step or errand, and the usage, of each turn that ended since `since`.

    The caller must hold the lock.
    """
    ends = [
        event
        for card in _recent_cards(store.state, since)
        for event in card.events
        if isinstance(event, e.TurnEnded) and event.time >= since
    ]
    errands = itertools.takewhile(lambda end: end.time >= since, ended_errands(store.log))
    turns: list[tuple[Key, Usage]] = []
    turns += [(("step", end.step), end.turn.usage) for end in ends if end.turn]
    turns += [(("errand", end.errand), end.turn.usage) for end in errands if end.turn]
    return turns


def _child_turn_usages(
    spawn: e.ChildSpawned, since: float, warn: Callable[[str], None], missed: list[str]
) -> Iterator[Usage]:
    """Yield the usage of each turn since `since` in a child factory and its descendants.

    It reads the child's own log, since the child works on while no daemon here takes its reports.
    For a child that cannot be read, a sentence is added to `missed`.
    """
    try:
        store = open_child(spawn, warn)
        with store.locked() as state:
            spent = _turn_usages(store, since)
            children = list(state.family.children.values())
    except (FactoryError, OSError) as error:
        missed.append(f"What {spawn.name} spent is not counted. {error}")
        return
    yield from (usage for _, usage in spent)
    for child in children:
        yield from _child_turn_usages(child.spawn, since, warn, missed)


def _has_landed(card: Card, since: float) -> bool:
    """Tell whether the card landed since `since`. One that was migrated as done did not."""
    is_landing = isinstance(card.dialogue.last_event, e.CardLanded | e.CardMirrored)
    return card.column == "done" and is_landing and card.dialogue.last_event.time >= since

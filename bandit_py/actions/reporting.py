"""The morning's page: what happened since a given time."""

import itertools
import time
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.actions.rewinding import ended_errands
from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.standing import obstacles
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.store.locks import daemon_runs


@dataclass(frozen=True)
class Report:
    since: float
    state: State
    landed: list[Card]
    review: list[Card]
    unfinished: list[Card]
    spent: Usage
    unpriced_turns: int
    obstacles: list[str]
    daemon_runs: bool


def report(factory: Factory, hours: float) -> Report:
    since = time.time() - hours * 3600
    with factory.session() as state:
        numbers = range(1, state.card_count + 1)
        recent = [card for n in numbers if (card := state.cards[n]).events[-1].time >= since]
        turns = [
            event.turn
            for card in recent
            for event in card.events
            if isinstance(event, e.TurnFinished | e.StepFailed | e.SkillCalled)
            and event.turn
            and event.time >= since
        ]
        errands = itertools.takewhile(
            lambda end: end.time >= since, ended_errands(factory.store.log)
        )
        turns += [errand.turn for errand in errands if errand.turn]
        return Report(
            since=since,
            state=state,
            landed=[card for card in recent if _has_landed(card, since)],
            review=[card for card in state.open_cards() if card.column == "review"],
            unfinished=[card for card in state.open_cards() if card.is_active],
            spent=sum((turn.usage for turn in turns), Usage()),
            unpriced_turns=sum(turn.usage.cost_usd is None for turn in turns),
            obstacles=obstacles(state, time.time()),
            daemon_runs=daemon_runs(factory.project),
        )


def _has_landed(card: Card, since: float) -> bool:
    """One that was migrated as done has not."""
    is_landing = isinstance(card.last, e.CardLanded | e.CardMirrored)
    return card.column == "done" and is_landing and card.last.time >= since

"""Finds cards by words, however long ago they were done."""

from collections.abc import Sequence
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import Card

MAX_SEARCHED = 2_000  # In one call, since the daemon waits for the lock meanwhile.


@dataclass(frozen=True)
class DoneCards:
    """One page of done cards, the highest number first."""

    cards: list[Card]
    next_before: int | None  # Where the next page starts, or None if no card is left to search.


def matches(card: Card, words: Sequence[str]) -> bool:
    """Tell whether the card's number, title, step, agent and evidence hold every word."""
    step = ""
    if card.step:
        seat = card.step.seat.label if card.step.seat else ""
        step = f"{card.step.step} {seat}"
    text = f"#{card.id} {card.spec.title} {step} {card.evidence or ''}".casefold()
    return all(word.casefold() in text for word in words)


def find_done(factory: Factory, words: Sequence[str], before: int | None, limit: int) -> DoneCards:
    """Return up to `limit` done cards that match the words, with numbers below `before`."""
    with factory.store.locked() as state:
        highest = state.card_count if before is None else min(before - 1, state.card_count)
        numbers = (n for n in range(highest, 0, -1) if not state.is_unfinished(n))
        found: list[Card] = []
        for searched, number in enumerate(numbers):
            if len(found) == limit or searched == MAX_SEARCHED:
                return DoneCards(found, number + 1)
            if matches(state.cards[number], words):
                found.append(state.cards[number])
        return DoneCards(found, None)

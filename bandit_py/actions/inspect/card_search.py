"""Finds cards by words, however long ago they were done."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import Card

MAX_SEARCHED = 2_000  # In one call, which then takes about two seconds.
BATCH = 50  # Cards that are loaded at once, while the daemon waits for the lock.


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
    found: list[Card] = []
    for searched, card in enumerate(_done_cards(factory, before)):
        if len(found) == limit or searched == MAX_SEARCHED:
            return DoneCards(found, card.id + 1)
        if matches(card, words):
            found.append(card)
    return DoneCards(found, None)


def _done_cards(factory: Factory, before: int | None) -> Iterator[Card]:
    """Yield the done cards with numbers below `before`, the highest first."""
    while True:
        with factory.store.locked() as state:
            highest = state.card_count if before is None else min(before - 1, state.card_count)
            numbers = (n for n in range(highest, 0, -1) if not state.is_unfinished(n))
            batch = [state.cards[number] for number in itertools.islice(numbers, BATCH)]
        yield from batch
        if len(batch) < BATCH:
            return
        before = batch[-1].id

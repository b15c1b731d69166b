"""Tells which of a card's events belong to which attempt, so that each is blind to the others."""

from collections.abc import Iterator
from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card

_CHOOSING_STEPS = ("compare", "settle", "adopt")


def without_other_attempts(card: Card) -> Card:
    """Return the card with only the events of its present attempt, and those that all share."""
    if not card.attempts.ended:
        return card
    own = (None, card.attempts.number)
    return replace(card, events=[event for number, event in numbered_events(card) if number in own])


def events_of_attempt(card: Card, number: int) -> list[e.CardEvent]:
    """Return the events that belong to this attempt alone."""
    return [event for owner, event in numbered_events(card) if owner == number]


def numbered_events(card: Card) -> Iterator[tuple[int | None, e.CardEvent]]:
    """Yield each event with the number of its attempt, or with None if all attempts share it.

    They share what people say, the choice among them, and the plan and exam from before the work.
    """
    number = None
    for event in card.events:
        match event:
            case e.StepStarted(step="work"):
                number = number or 1
            case e.AttemptEnded():
                number = event.next or number
            case e.AttemptAdopted():
                number = event.number
        is_step = isinstance(event, e.StepEvent) and event.step not in _CHOOSING_STEPS
        yield number if is_step or isinstance(event, e.Note) else None, event

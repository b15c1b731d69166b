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


def rounds_of_attempt(card: Card) -> int:
    """Return how many of the card's rounds its present attempt has had."""
    if not card.attempts.ended:
        return card.rounds
    turns = without_other_attempts(card).history(e.TurnFinished)
    return sum(turn.step == "work" and not turn.said.question for turn in turns)


def gates_of_borrowed_tests(card: Card) -> set[int]:
    """Return the `seq` of each gate that only tried other attempts' tests on the chosen one."""
    if not card.attempts.ended:
        return set()
    found = set()
    is_borrowing = False
    for event in card.events:
        match event:
            case e.AttemptAdopted():
                is_borrowing = bool(event.borrowed)
            case e.GateFinished() if is_borrowing:
                found.add(event.seq)
                is_borrowing = event.seq in card.discarded_results
            case e.TurnFinished() | e.WorkRevised() | e.CardApproved():
                is_borrowing = False
    return found


def split_by_present_attempt(card: Card) -> dict[int, list[e.CardEvent]]:
    """Return the events that happened while each attempt was the card's present one.

    An approval or a landing is about that attempt alone, though all attempts know of it.
    """
    if not card.attempts.ended:
        return {card.attempts.number: card.events}
    split: dict[int, list[e.CardEvent]] = {}
    number = 1
    for event in card.events:
        if isinstance(event, e.AttemptAdopted):
            number = event.number
        split.setdefault(number, []).append(event)
        if isinstance(event, e.AttemptEnded):
            number = event.next or number
    return split


def events_of_attempt_at(card: Card, seq: int) -> list[e.CardEvent]:
    """Return the events of the attempt that was the present one at the event `seq`."""
    split = split_by_present_attempt(card).values()
    return next(events for events in split if any(event.seq == seq for event in events))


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
        if is_step or isinstance(event, e.Note):
            yield number, event
        else:
            yield None, event

"""Lets a person name one of a card's attempts, to look at it or to choose it."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.attempts.history import numbered_events, without_other_attempts
from bandit_py.core.cards.card import Card, E
from bandit_py.core.errors import FactoryError


def attempt_numbers(card: Card) -> list[int]:
    """Return the numbers of the card's attempts, or none if it has had only one."""
    numbers = sorted({*card.attempts.ended, card.attempts.number})
    return numbers if len(numbers) > 1 else []


def require_attempt(card: Card, number: int) -> None:
    """Raise unless the card has an attempt of this number."""
    known = attempt_numbers(card) or [1]
    if number not in known:
        raise FactoryError(
            f"Card {card.id} has no attempt {number}, only {', '.join(map(str, known))}. "
            f"See: factory card {card.id}"
        )


def at_attempt(card: Card, number: int) -> Card:
    """Return the card with this attempt's work and events alone, as it ended. It is for reading."""
    require_attempt(card, number)
    ended = card.attempts.ended.get(number)
    if ended is None:
        return without_other_attempts(card)
    events: list[e.CardEvent] = [event for event in card.events if event.seq <= ended.seq]
    attempts = replace(card.attempts, number=number)
    return without_other_attempts(
        replace(card, attempt=ended.attempt, attempts=attempts, events=events)
    )


def own_attempt_first(card: Card, kind: type[E]) -> list[tuple[int | None, E]]:
    """Return the card's events of one class, newest first, but those of other attempts last.

    Each comes with the number of its attempt, if the card has several.
    """
    has_several = bool(attempt_numbers(card))
    found = [
        (number if has_several else None, event)
        for number, event in numbered_events(card)
        if isinstance(event, kind)
    ]
    found.reverse()
    return sorted(found, key=lambda each: each[0] not in (None, card.attempts.number))


def why_not_choosable(card: Card, number: int) -> str | None:
    """Return why a person cannot have the card go on with this attempt, or None if they can."""
    attempts = card.attempts
    ended = attempts.ended.get(number)
    work = ended and ended.attempt.work
    patch = f"To take its change by hand: factory diff {card.id} --attempt {number}"
    if card.is_landing:
        return f"Card {card.id} is landing at this moment. Choose again once it is done."
    if card.column == "cancelled":
        return f"Card {card.id} is cancelled. First: factory retry {card.id}"
    if ended is None or (attempts.choice and attempts.choice.number == number):
        return f"Attempt {number} is already the work of card {card.id}."
    if not (work and work.has_commits):
        return f"Attempt {number} of card {card.id} changed nothing, so it has no work to land."
    if card.delivery.pull_request:
        return f"Card {card.id} has a pull request, which another attempt cannot replace. {patch}"
    if card.delivery.stays:
        return f"Card {card.id} is done on its own branch, {card.branch}. {patch}"
    return None


def choosable_attempts(card: Card) -> list[int]:
    """Return the attempts that a person may choose now."""
    return [number for number in card.attempts.ended if not why_not_choosable(card, number)]

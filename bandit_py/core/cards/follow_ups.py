"""Reads a card's follow-ups: the work that its actor saw, left and proposed as new cards."""

from collections.abc import Mapping
from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.cards.replies import MAX_FOLLOW_UPS
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.base import WORK_STEPS


@dataclass(frozen=True)
class FollowUp:
    """A proposal, which costs nothing until a person makes a card of it."""

    card: int  # The card whose actor proposed it.
    number: int  # From 1. Later turns only add to the list, so it never changes.
    title: str
    decision: e.FollowUpDecided | None = None

    @property
    def name(self) -> str:
        """Return what commands call it, such as `7.1`."""
        return f"{self.card}.{self.number}"


def follow_ups(card: Card) -> list[FollowUp]:
    """Return the card's follow-ups, oldest first, without those that only another attempt needs.

    They are numbered across all attempts, so that no choice among those changes a number.
    """
    decisions = {event.number: event for event in card.history(e.FollowUpDecided)}
    own = list(_titles(without_other_attempts(card)))[:MAX_FOLLOW_UPS]
    return [
        FollowUp(card.id, number, title, decisions.get(number))
        for number, (key, title) in enumerate(_titles(card).items(), 1)
        if key in own or number in decisions
    ]


def _titles(card: Card) -> dict[str, str]:
    """Return the titles that the card's turns proposed, by a key that a repeated one shares."""
    titles: dict[str, str] = {}
    for turn in card.history(e.TurnFinished):
        if turn.step in WORK_STEPS:
            for title in turn.said.follow_ups or ():
                titles.setdefault(title.casefold().rstrip("."), title)
    return titles


def open_follow_ups(card: Card) -> list[FollowUp]:
    """Return the card's follow-ups that no person has made a card of or dismissed."""
    return [each for each in follow_ups(card) if not each.decision]


def follow_up_without_card(proposer: Card, number: int) -> FollowUp:
    """Return the card's follow-up of this number. Raise if there is none, or it is a card."""
    follow_up = next((each for each in follow_ups(proposer) if each.number == number), None)
    if follow_up is None:
        raise FactoryError(
            f"Card {proposer.id} has no follow-up {number}. See `factory card {proposer.id}`."
        )
    if follow_up.decision and (added := follow_up.decision.new_card):
        raise FactoryError(
            f"Follow-up {follow_up.name} is already card {added}. See `factory card {added}`."
        )
    return follow_up


def follow_up_fields(proposer: Card, number: int, typed: Mapping[str, object]) -> dict[str, object]:
    """Return the fields of a follow-up's card, in which those that a person `typed` count first.

    It has the proposer's target, comes after work that is not there yet, and names the proposer.
    """
    is_on_branch = proposer.column == "done" and proposer.delivery.stays
    source = f"Proposed by the actor of card {proposer.id}: {proposer.spec.marked_title}"
    return {
        "title": follow_up_without_card(proposer, number).title,
        "onto": proposer.spec.onto,
        "after": (proposer.id,) if proposer.column in OPEN_COLUMNS or is_on_branch else (),
        **typed,
        "body": f"{typed.get('body', '')}\n\n{source}",
    }

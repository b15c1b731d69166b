"""Reads a card's follow-ups: the work that its actor saw, left and proposed as new cards."""

from dataclasses import dataclass

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.replies import MAX_FOLLOW_UPS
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
    """Return the follow-ups of all the card's turns, oldest first. A repeated title counts once."""
    titles: dict[str, str] = {}
    for turn in card.history(e.TurnFinished):
        if turn.step in WORK_STEPS:
            for title in turn.said.follow_ups or ():
                titles.setdefault(title.casefold().rstrip("."), title)
    decisions = {event.number: event for event in card.history(e.FollowUpDecided)}
    return [
        FollowUp(card.id, number, title, decisions.get(number))
        for number, title in enumerate(list(titles.values())[:MAX_FOLLOW_UPS], 1)
    ]


def open_follow_ups(card: Card) -> list[FollowUp]:
    """Return the card's follow-ups that no person has made a card of or dismissed."""
    return [each for each in follow_ups(card) if not each.decision]

"""What the rules can ask of the daemon. A plain event is an order to append it."""

from dataclasses import dataclass

from bandit_py.core.cards.card import Card
from bandit_py.core.events import CardHeld, Occasion, StepName


@dataclass(frozen=True)
class Start:
    card: int
    step: StepName
    role: str | None = None  # Turns have one.
    on: str | None = None
    occasion: Occasion | None = None
    chair: int = 0


@dataclass(frozen=True)
class Stop:
    token: str


@dataclass(frozen=True)
class Land:
    """The dialogue is over, and the landing queue takes it from here."""


def hold_for_retry(card: Card, reason: str) -> CardHeld:
    command = f'factory retry {card.id} "NOTE"'
    return CardHeld(card=card.id, reason=_closed(reason), command=command, escalated=True)


def hold_for_approval(card: Card, reason: str) -> CardHeld:
    command = f"factory approve {card.id}"
    return CardHeld(card=card.id, reason=_closed(reason), command=command, awaits_approval=True)


def hold_for_strike(card: Card, reason: str) -> CardHeld:
    return CardHeld(card=card.id, reason=_closed(reason), command=f"factory strike {card.id}")


def hold_for_repair(card: Card, reason: str) -> CardHeld:
    """Nothing is wrong with the work, so a retry goes on from where the card stood."""
    command = f"factory retry {card.id}"
    return CardHeld(card=card.id, reason=_closed(reason), command=command, resumable=True)


def _closed(reason: str) -> str:
    """It may end in an agent's words, and the command is printed after it."""
    return reason if reason.endswith((".", "!", "?", "…")) else f"{reason}."

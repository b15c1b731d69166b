"""What the rules can ask of the daemon: to start or stop a step, to land, or to hold a card.

A rule may also return any event, which the daemon then appends.
"""

from dataclasses import dataclass

from bandit_py.core.cards.card import Card
from bandit_py.core.events import Batch, CardEvent, CardHeld, HoldCode, Occasion, StepName


@dataclass(frozen=True)
class Start:
    """Asks the daemon to start one step of a card."""

    card: int
    step: StepName
    role: str | None = None  # Turns have one.
    on: str | None = None  # For `stack`: the commit of the card ahead in the landing queue.
    occasion: Occasion | None = None  # What a consult is about.
    chair: int = 0  # Which of two reviewers.
    batch: Batch | None = None  # For `recheck`, and for `land`, which then starts for all of it.


@dataclass(frozen=True)
class Stop:
    """Asks the daemon to stop the running step that has this token."""

    token: str


@dataclass(frozen=True)
class Land:
    """The dialogue is over, and the landing queue takes it from here."""


Move = Start | Land | CardEvent


def hold_for_retry(card: Card, reason: str, *, code: HoldCode) -> CardHeld:
    """Return a hold for a card that the agents failed at, which a retry with a note restarts."""
    return CardHeld(
        card=card.id,
        reason=_as_sentence(reason),
        command=f'factory retry {card.id} "NOTE"',
        code=code,
        escalated=True,
    )


def hold_for_approval(
    card: Card, reason: str, *, code: HoldCode, resumable: bool = False
) -> CardHeld:
    """Return a hold that `factory approve` ends."""
    return CardHeld(
        card=card.id,
        reason=_as_sentence(reason),
        command=f"factory approve {card.id}",
        code=code,
        resumable=resumable,
        awaits_approval=True,
    )


def hold_for_strike(card: Card, reason: str, *, code: HoldCode) -> CardHeld:
    """Return a hold that `factory strike` ends, by removing tests that the examiner wrote."""
    command = f"factory strike {card.id}"
    return CardHeld(card=card.id, reason=_as_sentence(reason), command=command, code=code)


def hold_for_repair(
    card: Card,
    reason: str,
    *,
    code: HoldCode | None = None,
    subject: str | None = None,
    escalated: bool = False,
) -> CardHeld:
    """Return a hold for a problem outside the work, so a retry goes on from where the card was."""
    return CardHeld(
        card=card.id,
        reason=_as_sentence(reason),
        command=f"factory retry {card.id}",
        code=code,
        subject=subject,
        resumable=True,
        escalated=escalated,
    )


def _as_sentence(reason: str) -> str:
    """Add a full stop if the reason lacks one, since a command is printed after it.

    A reason may end in an agent's words.
    """
    return reason if reason.endswith((".", "!", "?", "…")) else f"{reason}."

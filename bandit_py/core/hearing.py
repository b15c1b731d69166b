"""A card never lands past a message that no role has read."""

from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.card import GRADERS, Card
from bandit_py.core.moves import Land, Start
from bandit_py.core.settings import Settings
from bandit_py.core.verdicts import grading_role

Standing = Literal["queued", "delivered", "read"]


def hearing(card: Card, settings: Settings, move: Start | Land | e.CardEvent) -> Start | None:
    """The turn that must come before `move`, for the role that has yet to read a message."""
    step = move.step if isinstance(move, Start) else None
    is_offered = isinstance(move, e.CardHeld) and move.awaits_approval
    is_final = isinstance(move, Land) or (is_offered and card.work is not None)
    workers = ("actor", card.actor)
    for message in card.unread:
        is_due = is_final or step == "grade" or (step == "work" and message.now)
        if is_due and message.role not in (*workers, *GRADERS):
            return Start(card.id, "consult", message.role, occasion="word")
    if (is_final or step == "grade") and any(m.role in workers for m in card.unread):
        return Start(card.id, "work", card.actor)
    if isinstance(move, Land) and card.unread:
        return Start(card.id, "grade", grading_role(card, settings))
    return None


def standing_of(card: Card, message: e.MessageSent) -> Standing:
    if message not in card.unread:
        return "read"
    return "delivered" if message.seq in card.delivered else "queued"

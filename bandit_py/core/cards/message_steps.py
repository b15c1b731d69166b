"""Makes sure that a card never lands past a person's message that no role has read."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import GRADERS, Card
from bandit_py.core.cards.moves import Land, Start
from bandit_py.core.cards.verdicts import grading_role
from bandit_py.core.config.settings import Settings


def step_for_unread_messages(
    card: Card, settings: Settings, move: Start | Land | e.CardEvent
) -> Start | None:
    """Return the turn that must come before `move` so that a role reads its message, or None."""
    step = move.step if isinstance(move, Start) else None
    is_offered = isinstance(move, e.CardHeld) and move.awaits_approval
    is_final = isinstance(move, Land) or (is_offered and card.attempt.work is not None)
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

"""Makes sure that a card never lands past a person's message that no role has read."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import GRADERS, Card
from bandit_py.core.cards.moves import Land, Start
from bandit_py.core.cards.verdicts import grading_role
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.base import WORK_STEPS


def step_for_unread_messages(
    card: Card, settings: Settings, move: Start | Land | e.CardEvent
) -> Start | None:
    """Return the turn that must come before `move` so that a role reads its message, or None."""
    step = move.step if isinstance(move, Start) else None
    is_offered = isinstance(move, e.CardHeld) and move.awaits_approval
    is_final = isinstance(move, Land) or (is_offered and card.attempt.work is not None)
    workers = ("actor", card.actor)
    for message in card.unread:
        is_due = is_final or step == "grade" or (step in WORK_STEPS and message.now)
        if is_due and message.role not in (*workers, *GRADERS):
            return Start(card.id, "consult", message.role, occasion="word")
    if (is_final or step == "grade") and has_unread_for_actor(card):
        return Start(card.id, "work", card.actor)
    if isinstance(move, Land) and card.unread:
        return Start(card.id, "grade", grading_role(card, settings))
    return None


def has_unread_for_actor(card: Card) -> bool:
    """Tell whether a person's message waits for the role that does the card's work."""
    return any(message.role in ("actor", card.actor) for message in card.unread)

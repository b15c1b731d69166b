"""The plan that a card waits with, before its work starts."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card


def waits_for_plan_approval(card: Card) -> bool:
    """Tell whether the card has a plan, but its actor has not started the work."""
    return card.attempt.work_turn is None and any(
        turn.step in ("plan", "consult") for turn in card.dialogue.turns
    )


def plan_to_approve(card: Card) -> list[e.TurnFinished]:
    """Return the turn with a held card's plan and the critic's turns on it, or none."""
    if not (card.hold and waits_for_plan_approval(card)):
        return []
    turns = card.history(e.TurnFinished)
    starts = [index for index, turn in enumerate(turns) if turn.step == "plan"]
    return turns[starts[-1] :] if starts else []

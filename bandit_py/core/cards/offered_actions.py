"""Tells what a person can do with a card now, so that a screen offers only that."""

from dataclasses import dataclass

from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.cards.skills import awaits_skill_approval


@dataclass(frozen=True)
class OfferedActions:
    """The actions that apply to a card, each by the name of its command."""

    names: tuple[str, ...]
    primary: str | None  # The one that its hold asks for. It is first among the names.


def offered_actions(card: Card) -> OfferedActions:
    """Return the actions that apply to the card as it stands."""
    is_open = card.column in OPEN_COLUMNS and not card.is_landing
    applies = {
        "answer": open_question(card) is not None,
        "approve": can_approve(card),
        "retry": not card.is_active,
        "strike": card.column == "review" and bool(card.attempt.exam and card.attempt.work_turn),
        "revert": card.column == "done" and any(card.holders.values()),
        "edit": is_open,
        "cancel": is_open or card.is_lost,
    }
    names = [name for name, does_apply in applies.items() if does_apply]
    command = card.hold.command if card.hold else ""
    primary = next((name for name in names if command.startswith(f"factory {name} ")), None)
    return OfferedActions(tuple(sorted(names, key=lambda name: name != primary)), primary)


def can_approve(card: Card) -> bool:
    """Tell whether a card in review has a request, a plan or work that a person may approve."""
    if card.column != "review" or open_question(card):
        return False
    if card.hold and card.hold.code == "pull_request_open":
        return False  # An approval here would merge nothing.
    if awaits_skill_approval(card):
        return True
    gate = card.attempt.gate
    if gate and gate.cause and not gate.waivable:
        return False
    return bool(card.attempt.work or card.dialogue.turns)

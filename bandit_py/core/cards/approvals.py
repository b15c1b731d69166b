"""Decides how much of a card's work a person's earlier approval still covers.

The same change stays approved as a whole. In another change, the guarded edits and the broken
checks that the person was asked about stay approved while they are the same.
"""

from bandit_py.core.cards.card import Card
from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.events.results import GateResult


def is_approved_change(card: Card, gate: GateResult) -> bool:
    """Tell whether the gate checked the very change that a person approved."""
    approval = card.attempt.approval
    is_same = bool(approval and approval.is_whole and gate.new_since_approval == ())
    return is_same or card.attempt.is_approved


def unapproved_edits(card: Card, gate: GateResult) -> tuple[str, ...]:
    """Return the edited files that need an approval and have none, the factory's own first."""
    if is_approved_change(card, gate):
        return ()
    approval = card.attempt.approval
    approved: set[str] = set()
    if approval and gate.new_since_approval is not None:
        approved = set(approval.edits).difference(gate.new_since_approval)
    return tuple(path for path in gate_edits(gate) if path not in approved)


def unapproved_breaks(card: Card, gate: GateResult) -> tuple[BrokenCheck, ...]:
    """Return the earlier cards' checks that the work breaks in a way that no person was shown."""
    approval = card.attempt.approval
    new = () if card.attempt.is_approved else gate.new_since_approval
    if approval is None or new is None:
        return gate.breaks
    return tuple(
        check
        for check in gate.breaks
        if check not in approval.breaks or not set(check.edits).isdisjoint(new)
    )


def gate_edits(gate: GateResult) -> tuple[str, ...]:
    """Return the edited files that take an approval: the factory's own, and guarded ones."""
    return tuple(dict.fromkeys(gate.own_files + gate.guarded))

"""The rules for an actor's `NO_CHANGE`, which ends a card without more turns."""

from bandit_py.core import events as e
from bandit_py.core.attempts.history import rounds_of_attempt
from bandit_py.core.cards.card import Card
from bandit_py.core.events.results import GateResult


def close_for_no_change(card: Card, gate: GateResult) -> e.CardClosed | None:
    """Return the end of a schedule's card that found nothing to do, or None to go on.

    It asks nobody, unless a check is red or something of the card's still needs a decision.
    """
    turn = card.attempt.work_turn
    claim = turn.said.no_change if turn else None
    if not (card.spec.is_scheduled and (claim or gate.empty)) or _is_contradicted(gate):
        return None
    has_other_work = card.attempts.candidates or card.delivery.pull_request
    if has_other_work or card.unread or _is_work_to_judge(card, gate):
        return None
    why = claim.removesuffix(".") if claim else "the actor left everything as it was"
    return e.CardClosed(card=card.id, reason=f"Nothing needed doing: {why}.")


def hold_for_no_change(card: Card, gate: GateResult) -> e.CardHeld | None:
    """Return the hold for a card whose actor says that nothing needs doing, or None to go on.

    The gate has run first, so the person is told if a check contradicts the actor.
    """
    turn = card.attempt.work_turn
    if not (turn and turn.said.no_change) or _is_work_to_judge(card, gate):
        return None
    reason = f"The actor says that nothing needs doing: {turn.said.no_change.removesuffix('.')}."
    if not gate.empty:
        reason += f" Its branch has changes that prove nothing: see `factory diff {card.id}`."
    close = f"factory cancel {card.id}"
    send_back = f'factory retry {card.id} "NOTE"'
    if _is_contradicted(gate):
        reason += f" But {gate.cause}. If the actor is right anyway, `{close}` closes the card."
        return e.CardHeld(card=card.id, reason=reason, command=send_back, code="no_change")
    reason += f" If it is wrong, `{send_back}` sends the card back."
    return e.CardHeld(card=card.id, reason=reason, command=close, code="no_change")


def _is_contradicted(gate: GateResult) -> bool:
    """Tell whether the gate speaks against the claim that nothing needs doing."""
    # With no check to run, an empty change is red only for being empty.
    return not gate.green and (bool(gate.runs) or not gate.empty)


def _is_work_to_judge(card: Card, gate: GateResult) -> bool:
    """Tell whether the card goes the usual way, whatever its actor says.

    A phase or a document has rules of its own for an empty change. After a first turn the line
    may only mean "no further change", and a change that turns a check green speaks for itself.
    """
    if card.attempt.is_approved or card.spec.origin or card.spec.outputs:
        return True
    is_later_turn = rounds_of_attempt(card) > 1 or card.counters.has_strengthened
    return not gate.empty and (is_later_turn or gate.evidence in ("proven", "shown"))

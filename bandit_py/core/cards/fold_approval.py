"""Keeps the record of what a person approved, which outlasts later versions of the work."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.approvals import gate_edits, is_approved_change, unapproved_breaks
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.card_parts import Approval
from bandit_py.core.events.results import GateResult


def record_approval(card: Card) -> None:
    """Record the work as it stands as approved, with what the person was asked about."""
    attempt = card.attempt
    if attempt.work is None:
        return
    ends = without_other_attempts(card).history(e.GateFinished)
    gates = [each.result for each in ends if each.step == "gate"]
    edits = gate_edits(attempt.gate) if attempt.gate else ()
    attempt.approval = Approval(attempt.work, edits, gates[-1].breaks if gates else ())
    keep_test_change(card)


def renew_approval(card: Card, gate: GateResult) -> None:
    """Count the work as approved again if a green gate found it to be the approved change."""
    attempt = card.attempt
    approval = attempt.approval
    if not (approval and attempt.work and gate.green and is_approved_change(card, gate)):
        return
    if not unapproved_breaks(card, gate):
        attempt.is_approved = True
    # The gate knows the base of a person's own rebase, and every edit that the green needs.
    work = attempt.work if attempt.work.head == approval.work.head else approval.work
    edits = tuple(dict.fromkeys(approval.edits + gate_edits(gate)))
    attempt.approval = replace(approval, work=work, edits=edits)


def narrow_approval(card: Card) -> None:
    """Keep only the approval of edits and breaks, since a person has asked for something more."""
    if approval := card.attempt.approval:
        card.attempt.approval = replace(approval, is_whole=False)


def keep_test_change(card: Card) -> None:
    """Let the `TEST_CHANGE` of accepted work stand in later rounds, which need not repeat it."""
    gate = card.attempt.gate
    if gate and (gate.guarded or gate.breaks):
        card.attempt.kept_test_change = card.test_change

"""Finds the green work that only a person may let land, whatever the grader says of it."""

from bandit_py.core import events as e
from bandit_py.core.cards.approvals import unapproved_breaks, unapproved_edits
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import hold_for_approval
from bandit_py.core.cards.test_changes import (
    is_accepted_by_reviewers,
    is_for_reviewers,
    reviewers_verdicts,
)
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.grading import describe_grading
from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.lasting.describe import describe_breaks
from bandit_py.core.phases.already_implemented import red_checks
from bandit_py.core.text import list_some


def with_other_reasons(card: Card, settings: Settings, hold: e.CardHeld) -> e.CardHeld:
    """Return a hold that grading ended in, led by any reason why the work needs a person anyway.

    One approval ends both, so the person must be shown both.
    """
    if first := hold_despite_green(card, settings):
        return _with_sentence(first, hold.reason)
    return hold


def with_verdict(card: Card, hold: e.CardHeld) -> e.CardHeld:
    """Return the hold with the verdict on the card's work, after what is new since an approval."""
    gate = card.attempt.gate
    if gate and gate.new_since_approval:
        new = list_some(gate.new_since_approval)
        hold = _with_sentence(hold, f"You approved an earlier version, and this is new: {new}.")
    elif gate and gate.new_since_approval == ():
        hold = _with_sentence(hold, "The change itself is the one that you approved earlier.")
    return _with_sentence(hold, f"Verdict: {describe_grading(card)}.")


def hold_despite_green(card: Card, settings: Settings) -> e.CardHeld | None:
    """Return a hold if green work needs a person: it edits protected files, or proves nothing."""
    gate = card.attempt.gate
    if gate is None or card.attempt.is_approved or card.is_plain_revert:
        return None
    edits = unapproved_edits(card, gate)
    if breaks := unapproved_breaks(card, gate):
        return _hold_for_breaks(card, breaks, edits)
    if not set(edits).isdisjoint(gate.own_files):
        reason = f"It changes the factory's own files: see {list_some(edits)}."
        return hold_for_approval(card, reason, code="own_files")
    if edits and not (is_for_reviewers(card, settings) and is_accepted_by_reviewers(card)):
        return _hold_for_test_change(card, edits)
    if red := red_checks(card, settings):
        reason = f"Nothing was changed, yet checks are red: {list_some(red)}."
        return hold_for_approval(card, reason, code="red_check")
    if gate.evidence == "none":
        reason = "No check was red before this work, so nothing proves it."
        return hold_for_approval(card, reason, code="unproven")
    return None


def _hold_for_test_change(card: Card, edits: tuple[str, ...]) -> e.CardHeld:
    """Return the hold for edits to guarded files, with what any reviewers said of them."""
    reason = f"The checks pass only with its edits to {list_some(edits)}: {card.test_change}"
    hold = hold_for_approval(card, reason, code="guarded_files")
    if verdicts := reviewers_verdicts(card):
        given = " and ".join(verdict or "no verdict" for verdict in verdicts)
        return _with_sentence(hold, f"On those edits, the reviewers said: {given}.")
    return hold


def _hold_for_breaks(
    card: Card, breaks: tuple[BrokenCheck, ...], edits: tuple[str, ...]
) -> e.CardHeld:
    """Return the hold for work that means to change what earlier cards' checks show."""
    reason = f"The checks passed, but {describe_breaks(breaks)}."
    if not all(check.needs_edits for check in breaks):
        reason += " Approval retires what it breaks."
    if edits:
        reason += f" It also needs your approval for its edits to {list_some(edits)}."
    reason += f" The actor says: {card.test_change}"
    return hold_for_approval(card, reason, code="lasting_checks")


def _with_sentence(hold: e.CardHeld, sentence: str) -> e.CardHeld:
    """Return a copy of the hold whose reason ends with this sentence."""
    return hold.model_copy(update={"reason": f"{hold.reason} {sentence}"})

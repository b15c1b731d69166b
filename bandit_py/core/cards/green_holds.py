"""Finds the green work that only a person may let land, whatever the grader says of it."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.moves import hold_for_approval
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.grading import describe_grading
from bandit_py.core.events.results import GateResult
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
    """Return the hold with the verdict on the card's work at the end of its reason."""
    return _with_sentence(hold, f"Verdict: {describe_grading(card)}.")


def hold_despite_green(card: Card, settings: Settings) -> e.CardHeld | None:
    """Return a hold if green work needs a person: it edits protected files, or proves nothing."""
    gate = card.attempt.gate
    if gate is None or card.attempt.is_approved or card.is_plain_revert:
        return None
    if gate.breaks:
        return _hold_for_breaks(card, gate)
    if gate.own_files:
        edits = list_some(tuple(dict.fromkeys(gate.own_files + gate.guarded)))
        reason = f"It changes the factory's own files: see {edits}."
        return hold_for_approval(card, reason, code="own_files")
    if gate.guarded:
        why = card.attempt.work_turn.said.test_change if card.attempt.work_turn else None
        reason = f"The checks pass only with its edits to {list_some(gate.guarded)}: {why}"
        return hold_for_approval(card, reason, code="guarded_files")
    if red := red_checks(card, settings):
        reason = f"Nothing was changed, yet checks are red: {list_some(red)}."
        return hold_for_approval(card, reason, code="red_check")
    if gate.evidence == "none":
        reason = "No check was red before this work, so nothing proves it."
        return hold_for_approval(card, reason, code="unproven")
    return None


def _hold_for_breaks(card: Card, gate: GateResult) -> e.CardHeld:
    """Return the hold for work that means to change what earlier cards' checks show."""
    reason = f"The checks passed, but {describe_breaks(gate.breaks)}."
    if not all(check.needs_edits for check in gate.breaks):
        reason += " Approval retires what it breaks."
    if edits := tuple(dict.fromkeys(gate.own_files + gate.guarded)):
        reason += f" It also needs your approval for its edits to {list_some(edits)}."
    why = card.attempt.work_turn.said.test_change if card.attempt.work_turn else None
    return hold_for_approval(card, f"{reason} The actor says: {why}", code="lasting_checks")


def _with_sentence(hold: e.CardHeld, sentence: str) -> e.CardHeld:
    """Return a copy of the hold whose reason ends with this sentence."""
    return hold.model_copy(update={"reason": f"{hold.reason} {sentence}"})

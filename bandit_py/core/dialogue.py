"""What happens to a card next. Every rule of the dialogue is here."""

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.moves import Land, Start, hold_for_approval, hold_for_repair, hold_for_retry
from bandit_py.core.replies import Reply
from bandit_py.core.results import GateResult
from bandit_py.core.settings import Settings
from bandit_py.core.text import count, some

MAX_CRASHES = 3
MAX_UNREADABLE = 3
OVERRULING_CONFIDENCE = 0.5

Move = Start | Land | e.CardEvent


def next_step(card: Card, settings: Settings) -> Move:
    if stuck := _stuck(card):
        return stuck
    match card.last:
        case e.TurnFinished(step="work", said=Reply(blocked=str(why))):
            return hold_for_retry(card, f"The actor is blocked: {why}")
        case e.TurnFinished(step="work") | e.RevertMade():
            return Start(card.id, "gate")
        case e.CardApproved():
            if card.gate is None or card.gate.waivable:
                return Start(card.id, "gate")
            return _after_gate(card, card.gate, settings)
        case e.GateFinished(result=gate):
            return _after_gate(card, gate, settings)
        case e.TurnFinished(step="grade", said=said):
            return _after_grade(card, said, settings)
        case _ if card.is_plain_revert:
            return Start(card.id, "revert")
        case _:
            return Start(card.id, "work", "actor")


def _stuck(card: Card) -> e.CardHeld | None:
    faults = [failure.fault for failure in card.failures]
    if faults and faults[-1].kind == "card":
        return hold_for_repair(card, faults[-1].message)
    crashes = [fault for fault in faults if fault.kind in ("crash", "stall", "timeout")]
    if len(crashes) >= MAX_CRASHES:
        reason = f"The agent did not finish {len(crashes)} turns in a row: {crashes[-1].message}"
        return hold_for_repair(card, reason)
    return None


def _after_gate(card: Card, gate: GateResult, settings: Settings) -> Move:
    if gate.cause and card.approved:
        return hold_for_retry(card, f"Approval does not waive a red check: {gate.cause}.")
    if gate.cause and card.is_plain_revert:
        return hold_for_retry(card, f"With the revert, {gate.cause}.")
    if gate.cause:
        return _another_round(card, gate.cause, settings)
    if card.approved or card.is_plain_revert:
        return Land()
    if gate.guarded:
        why = card.worked.said.test_change if card.worked else None
        return hold_for_approval(card, f"It needs its edits to {some(gate.guarded)}: {why}")
    if gate.evidence == "none":
        return hold_for_approval(card, "No check was red before this work, so nothing proves it.")
    return Start(card.id, "grade", "grader")


def _after_grade(card: Card, said: Reply, settings: Settings) -> Move:
    verdict, proven = said.sound_verdict, card.evidence == "proven"
    doubtful = said.confidence is not None and said.confidence < OVERRULING_CONFIDENCE
    if verdict is None and card.unreadable < MAX_UNREADABLE:
        return Start(card.id, "grade", "grader")
    if verdict == "fail" and not (proven and doubtful):
        return _another_round(card, "the grader failed the work", settings)
    if verdict == "pass" or proven:
        wants_a_look = card.spec.review or "land" in settings.approval
        return (
            hold_for_approval(card, "It is green, and waits for your word.")
            if wants_a_look
            else Land()
        )
    doubt = "is uncertain" if verdict else "gave no readable verdict"
    return hold_for_approval(card, f"The grader {doubt}, and the checks alone do not prove it.")


def _another_round(card: Card, cause: str, settings: Settings) -> Move:
    if card.tries < settings.rounds:
        return Start(card.id, "work", "actor")
    return hold_for_retry(card, f"After {count(card.tries, 'round')}, {cause}.")

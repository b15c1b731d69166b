"""What happens to a card next. Every rule of the dialogue starts here."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.consult import MAX_ASKS, after_consult, wants_consult
from bandit_py.core.cards.moves import (
    Land,
    Start,
    hold_for_approval,
    hold_for_repair,
    hold_for_retry,
    hold_for_strike,
)
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.skills import answer_call
from bandit_py.core.cards.unread_messages import step_for_unread_messages
from bandit_py.core.cards.verdicts import fails_alike, weigh_verdicts
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult
from bandit_py.core.phases.already_implemented import red_checks
from bandit_py.core.text import count, list_some

MAX_CRASHES = 3
MAX_REQUEUES = 2

Move = Start | Land | e.CardEvent


def next_step(card: Card, settings: Settings, crew: Mapping[str, Serf]) -> Move:
    if stuck := _stuck(card):
        return stuck
    if card.dialogue.skill_call:
        return answer_call(card, card.dialogue.skill_call, crew)
    if card.delivery.merge:
        return Start(card.id, "fetch")
    move = _follow(card, settings, crew)
    return (card.unread and step_for_unread_messages(card, settings, move)) or move


def _follow(card: Card, settings: Settings, crew: Mapping[str, Serf]) -> Move:
    match card.dialogue.last_event:
        case e.TurnFinished(step="examine"):
            return Start(card.id, "vet")
        case e.TurnFinished(step="plan") if wants_consult(card, settings):
            return Start(card.id, "consult", "critic", occasion="plan")
        case e.TurnFinished(step="plan"):
            return _after_plan(card, settings)
        case e.TurnFinished(step="consult", turn=turn):
            outcome = after_consult(card, crew)
            if isinstance(outcome, Start | e.CardEvent):
                return outcome
            return _after_decision(card, turn.occasion, outcome, settings)
        case e.TurnFinished(step="work", said=Reply(blocked=str(why))):
            return hold_for_retry(card, f"The actor is blocked: {why}")
        case e.TurnFinished(step="work") | e.RevertMade() | e.ExamStruck():
            return Start(card.id, "gate")
        case e.WorkRevised(reason="commits"):
            return Start(card.id, "gate")
        case e.WorkRevised(reason="gone") if card.is_plain_revert:
            return Start(card.id, "revert")
        case e.WorkRevised():
            return _work(card)
        case e.GateFinished(result=gate):
            return _after_gate(card, gate, settings)
        case e.TurnFinished(step="triage", said=said):
            return _after_triage(card, said, settings)
        case e.TurnFinished(step="grade"):
            return _grade(card, settings)
        case e.TurnFinished(step="route", said=said):
            return _after_route(card, said)
        case e.CardApproved(head=None) | e.SpecialistCalled():
            return _work(card)
        case e.CardApproved() if card.attempt.gate and not card.attempt.gate.waivable:
            return _after_gate(card, card.attempt.gate, settings)
        case e.CardApproved():
            return Start(card.id, "gate")
        case _:
            return _begin(card, settings)


def _stuck(card: Card) -> e.CardHeld | None:
    if card.counters.failures and (last := card.counters.failures[-1]).fault.kind == "card":
        hold = hold_for_approval if last.step == "grade" else hold_for_repair
        return hold(card, last.fault.message)
    unfinished = ("crash", "stall", "timeout", "lost")
    crashes = [f.fault for f in card.counters.failures if f.fault.kind in unfinished]
    if len(crashes) >= MAX_CRASHES:
        reason = f"The agent did not finish {len(crashes)} turns in a row: {crashes[-1].message}"
        return hold_for_repair(card, reason).model_copy(update={"escalated": True})
    return None


def _begin(card: Card, settings: Settings) -> Move:
    if card.is_plain_revert:
        return Start(card.id, "revert")
    is_examined = (settings.examine or card.spec.examine) and not card.spec.outputs
    if card.attempt.work_turn is None and card.attempt.exam is None and is_examined:
        return Start(card.id, "examine", "examiner")
    if card.attempt.work_turn is None and (
        wants_consult(card, settings) or "plan" in settings.approval
    ):
        return Start(card.id, "plan", card.actor)
    return _work(card)


def _work(card: Card) -> Start:
    return Start(card.id, "work", card.actor)


def _after_plan(card: Card, settings: Settings) -> Move:
    if "plan" in settings.approval:
        return hold_for_approval(card, "Its plan waits for your word.")
    return _work(card)


def _after_decision(
    card: Card, occasion: str | None, decision: str | None, settings: Settings
) -> Move:
    match occasion, decision:
        case "plan", "proceed" | "amend":
            return _after_plan(card, settings)
        case "plan", _:
            word = "rejected" if decision else "gave no decision on"
            overrule = f"(`factory approve {card.id}` starts the work anyway)"
            return hold_for_retry(card, f"The critic {word} the plan {overrule}.")
        case "word", "reject" | None:
            word = "upheld" if decision else "gave no decision on"
            return hold_for_retry(card, f"The critic {word} your objection.")
        case ("last", _) | ("wall", "reject"):
            return _route(card)
        case _:
            return _work(card)


def _after_gate(card: Card, gate: GateResult, settings: Settings) -> Move:
    if gate.cause and card.attempt.is_approved:
        return hold_for_retry(card, f"Approval does not waive a red check: {gate.cause}.")
    if gate.cause and card.is_plain_revert:
        return hold_for_retry(card, f"With the revert, {gate.cause}.")
    if gate.cause:
        return Start(card.id, "triage", "grader")
    if card.attempt.is_approved or card.is_plain_revert:
        return Land()
    if gate.own_files:
        edits = list_some(tuple(dict.fromkeys(gate.own_files + gate.guarded)))
        return hold_for_approval(card, f"It changes the factory's own files: see {edits}.")
    if gate.guarded:
        why = card.attempt.work_turn.said.test_change if card.attempt.work_turn else None
        return hold_for_approval(card, f"It needs its edits to {list_some(gate.guarded)}: {why}")
    if red := red_checks(card, settings):
        return hold_for_approval(
            card, f"Nothing was changed, yet checks are red: {list_some(red)}."
        )
    if gate.evidence == "none":
        return hold_for_approval(card, "No check was red before this work, so nothing proves it.")
    return _grade(card, settings)


def _after_triage(card: Card, said: Reply, settings: Settings) -> Move:
    if said.verdict == "pass" and not card.dialogue.has_note:
        return e.VerdictContradicted(
            card=card.id, text="The grader passed work that the gate found red."
        )
    return _route(card) if said.triage == "prerequisite" else _next_round(card, settings)


def _grade(card: Card, settings: Settings) -> Move:
    match weigh_verdicts(card, settings):
        case "pass" if not card.attempt.is_approved and (
            card.spec.review or "land" in settings.approval
        ):
            return hold_for_approval(card, "It is green, and waits for your word.")
        case "pass":
            return Land()
        case "fail":
            return _next_round(card, settings)
        case move:
            return move


def _next_round(card: Card, settings: Settings) -> Move:
    if card.counters.tries < settings.rounds:
        is_wall = not card.counters.has_asked_about_repeats and fails_alike(card)
        return Start(card.id, "consult", "critic", occasion="wall") if is_wall else _work(card)
    if card.attempt.gate and card.attempt.gate.exam_red:
        return _doubt_exam(card)
    if card.counters.requeues >= MAX_REQUEUES:
        return _route(card)  # Which gives up, so a last word would be wasted.
    return Start(card.id, "consult", "critic", occasion="last")


def _route(card: Card) -> Move:
    if card.counters.requeues >= MAX_REQUEUES:
        return _escalate(card, "it was requeued twice")
    return Start(card.id, "route", "master")


def _after_route(card: Card, said: Reply) -> Move:
    if said.route is None and len(card.dialogue.turns) < MAX_ASKS:
        return _route(card)
    if said.route is None:
        return _escalate(card, "the master named no route")
    if said.route == "escalate":
        return _escalate(card, "the master asks for you")
    return e.CardRequeued(card=card.id, route=said.route, mission=said.mission)


def _doubt_exam(card: Card) -> e.CardHeld:
    reason = "Only the examiner's tests are red, and a model wrote them"
    return hold_for_strike(card, f"{reason}: see `factory card {card.id}`.")


def _escalate(card: Card, why: str) -> e.CardHeld:
    if card.attempt.gate and card.attempt.gate.exam_red:
        return _doubt_exam(card)
    cause = (
        card.attempt.gate.cause
        if card.attempt.gate and card.attempt.gate.cause
        else "the work was failed in grading"
    )
    return hold_for_retry(card, f"After {count(card.rounds, 'round')}, {cause}, and {why}.")

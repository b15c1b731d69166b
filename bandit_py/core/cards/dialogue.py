"""Decides what happens to a card next. Every rule of the dialogue between its roles starts here."""

from collections.abc import Mapping

from bandit_py.core import events as e
from bandit_py.core.attempts.choosing import choosing_move
from bandit_py.core.attempts.ending import end_of_attempt
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.concerns import name_concerns, ruled_concerns, wants_strengthening
from bandit_py.core.cards.consult import MAX_ASKS, after_consult, wants_consult
from bandit_py.core.cards.green_holds import hold_despite_green, with_other_reasons, with_verdict
from bandit_py.core.cards.message_steps import has_unread_for_actor, step_for_unread_messages
from bandit_py.core.cards.moves import (
    Land,
    Move,
    Start,
    hold_for_approval,
    hold_for_repair,
    hold_for_retry,
    hold_for_strike,
)
from bandit_py.core.cards.no_change import close_for_no_change, hold_for_no_change
from bandit_py.core.cards.questions import after_question
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.skills import answer_call
from bandit_py.core.cards.verdicts import fails_alike, weigh_verdicts
from bandit_py.core.config.serf import Serf
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import count

MAX_CRASHES = 3
MAX_REQUEUES = 2
_UNFINISHED_TURN_FAULTS = ("crash", "stall", "timeout", "lost")


def next_step(card: Card, settings: Settings, crew: Mapping[str, Serf]) -> Move:
    """Return what an active card needs next: a step to start, an event to append, or to land."""
    move = _next_in_attempt(card, settings, crew)
    return end_of_attempt(card, settings, move) or move


def _next_in_attempt(card: Card, settings: Settings, crew: Mapping[str, Serf]) -> Move:
    """Return the card's next move, as if its present attempt were the last."""
    if hold := _hold_for_failures(card, settings):
        return hold
    if card.dialogue.skill_call:
        return answer_call(card, card.dialogue.skill_call, crew)
    if card.delivery.merge:
        return Start(card.id, "fetch")
    if choosing := choosing_move(card):
        return choosing
    move = _after_last_event(card, settings, crew)
    if card.unread and (reading := step_for_unread_messages(card, settings, move)):
        return reading
    return move


def _after_last_event(card: Card, settings: Settings, crew: Mapping[str, Serf]) -> Move:
    """Return the move that follows from the last event of the card's dialogue."""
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
        case e.TurnFinished(step="work" | "strengthen", said=Reply(question=str(question))):
            return after_question(card, question)
        case e.TurnFinished(step="work" | "strengthen", said=Reply(blocked=str(why))):
            return hold_for_retry(card, f"The actor is blocked: {why}", code="actor_blocked")
        case e.TurnFinished(step="work" | "strengthen") | e.RevertMade() | e.ExamStruck():
            return Start(card.id, "gate")
        case e.WorkRevised(reason="commits"):
            return Start(card.id, "gate")
        case e.WorkRevised(reason="gone") if card.is_plain_revert:
            return Start(card.id, "revert")
        case e.WorkRevised() | e.CardRetried(question=str()):
            return _work(card)
        case e.GateFinished(result=gate):
            return _after_gate(card, gate, settings)
        case e.TurnFinished(step="triage", said=said):
            return _after_triage(card, said, settings)
        case e.TurnFinished(step="grade") if _is_round_unfinished(card):
            return _work(card)
        case e.TurnFinished(step="grade"):
            return _grade(card, settings)
        case e.TurnFinished(step="route", said=said):
            return _after_route(card, said)
        case e.CardApproved(head=None) | e.SpecialistCalled() | e.AttemptEnded():
            return _work(card)
        case e.CardApproved() if card.attempt.gate and not card.attempt.gate.waivable:
            return _after_gate(card, card.attempt.gate, settings)
        case e.CardApproved():
            return Start(card.id, "gate")
        case _:
            return _first_step(card, settings)


def _is_round_unfinished(card: Card) -> bool:
    """Tell whether a round that broke off has changed the work since the dialogue's last event.

    The verdicts are then about other work, and the concerns that they ruled on are gone.
    """
    if card.attempt.gate:
        return False
    since = card.dialogue.last_event.seq
    return any(each.step == "work" and each.seq > since for each in card.history(e.StepStarted))


def _hold_for_failures(card: Card, settings: Settings) -> e.CardHeld | None:
    """Return a hold if a step failed for a cause in the card or the agent keeps crashing."""
    failures = card.counters.failures
    if failures and failures[-1].fault.kind == "card":
        return _hold_for_card_fault(card, failures[-1], settings)
    crashes = [each.fault for each in failures if each.fault.kind in _UNFINISHED_TURN_FAULTS]
    if len(crashes) >= MAX_CRASHES:
        reason = f"The agent did not finish {len(crashes)} turns in a row: {crashes[-1].message}"
        return hold_for_repair(card, reason, code="agent_crashed", escalated=True)
    return None


def _hold_for_card_fault(card: Card, failure: e.StepFailed, settings: Settings) -> e.CardHeld:
    """Return the hold for a step that cannot succeed until a person acts on the card."""
    fault = failure.fault
    if failure.step == "grade":
        ungraded = hold_for_approval(card, fault.message, code="step_failed")
        return with_other_reasons(card, settings, ungraded)
    if url := fault.closed_pull_request:
        return hold_for_repair(card, fault.message, code="pull_request_closed", subject=url)
    return hold_for_repair(card, fault.message, code="step_failed")


def _first_step(card: Card, settings: Settings) -> Move:
    """Return the step with which a new or restarted card begins: revert, examine, plan or work."""
    if card.is_plain_revert:
        return Start(card.id, "revert")
    if card.attempt.work_turn:
        return _work(card)
    is_examined = (settings.examine or card.spec.examine) and not card.spec.outputs
    if is_examined and card.attempt.exam is None:
        return Start(card.id, "examine", "examiner")
    if wants_consult(card, settings) or "plan" in settings.approval:
        return Start(card.id, "plan", card.actor)
    return _work(card)


def _work(card: Card) -> Start:
    """Return the start of a round of work by the card's actor."""
    return Start(card.id, "work", card.actor)


def _after_plan(card: Card, settings: Settings) -> Move:
    """Return the work on an accepted plan, or a hold if plans need a person's approval."""
    if "plan" in settings.approval:
        return hold_for_approval(card, "Its plan waits for your approval.", code="plan_approval")
    return _work(card)


def _after_decision(
    card: Card, occasion: str | None, decision: str | None, settings: Settings
) -> Move:
    """Return the move after a consult, from what it was about and what the critic decided."""
    match occasion, decision:
        case "plan", "proceed" | "amend":
            return _after_plan(card, settings)
        case "plan", _:
            verb = "rejected" if decision else "gave no decision on"
            overrule = f"(`factory approve {card.id}` starts the work anyway)"
            reason = f"The critic {verb} the plan {overrule}."
            return hold_for_retry(card, reason, code="plan_rejected")
        case "word", "reject" | None:
            verb = "upheld" if decision else "gave no decision on"
            return hold_for_retry(card, f"The critic {verb} your objection.", code="objection")
        case ("last", _) | ("wall", "reject"):
            return _route(card)
        case _:
            return _work(card)


def _after_gate(card: Card, gate: GateResult, settings: Settings) -> Move:
    """Return the move after a gate: triage if it is red, or else strengthen, grade or land."""
    if ending := close_for_no_change(card, gate) or hold_for_no_change(card, gate):
        return ending
    if gate.cause and card.attempt.is_approved:
        reason = f"Approval does not waive a red check: {gate.cause}."
        return hold_for_retry(card, reason, code="red_check")
    if gate.cause and card.is_plain_revert:
        return hold_for_retry(card, f"With the revert, {gate.cause}.", code="red_check")
    if gate.cause:
        return Start(card.id, "triage", "grader")
    if card.attempt.is_approved or card.is_plain_revert:
        return Land()
    if wants_strengthening(card, gate, settings):
        return Start(card.id, "strengthen", card.actor)
    if card.attempt.gate is None and not has_unread_for_actor(card):
        return Start(card.id, "gate")  # A turn that did not finish has changed the work since.
    return _grade(card, settings)


def _after_triage(card: Card, said: Reply, settings: Settings) -> Move:
    """Return the move after the grader has looked at a red gate.

    That is another round, or the master if a prerequisite is missing. If the grader passed the
    red work, that is noted first.
    """
    if said.verdict == "pass" and not card.dialogue.has_note:
        return e.VerdictContradicted(
            card=card.id, text="The grader passed work that the gate found red."
        )
    return _route(card) if said.triage == "prerequisite" else _next_round(card, settings)


def _grade(card: Card, settings: Settings) -> Move:
    """Return the next grading turn for green work, or what follows once the verdicts are in."""
    match weigh_verdicts(card, settings):
        case "pass":
            return _after_pass(card, settings)
        case "fail":
            return _next_round(card, settings)
        case e.CardHeld() as unclear:
            return with_verdict(card, with_other_reasons(card, settings, unclear))
        case turn:
            return turn


def _after_pass(card: Card, settings: Settings) -> Move:
    """Return the landing of work that passed its grading, or a hold if it also needs a person."""
    if hold := hold_despite_green(card, settings):
        return with_verdict(card, hold)
    wants_approval = card.spec.review or "land" in settings.approval
    if wants_approval and not card.attempt.is_approved:
        reason = "The checks passed. Waiting for your approval."
        return with_verdict(card, hold_for_approval(card, reason, code="landing_approval"))
    return Land()


def _next_round(card: Card, settings: Settings) -> Move:
    """Return the move after a failed round: more work, or else the critic, the master or a hold.

    The critic is consulted once if two rounds fail alike, and when the rounds are spent.
    """
    if card.counters.tries < settings.rounds:
        if not card.counters.has_asked_about_repeats and fails_alike(card):
            return Start(card.id, "consult", "critic", occasion="wall")
        return _work(card)
    if card.attempt.gate and card.attempt.gate.exam_red:
        return _hold_for_examiner_tests(card)
    if card.counters.requeues >= MAX_REQUEUES:
        return _route(card)  # That gives up, so the critic's advice would be wasted.
    return Start(card.id, "consult", "critic", occasion="last")


def _route(card: Card) -> Move:
    """Return the turn in which the master routes a failing card, or a hold after two requeues."""
    if card.counters.requeues >= MAX_REQUEUES:
        return _escalate(card, "it was requeued twice")
    return Start(card.id, "route", "master")


def _after_route(card: Card, said: Reply) -> Move:
    """Return the move after the master's reply: requeue the card, ask again, or hold it."""
    if said.route is None and len(card.dialogue.turns) < MAX_ASKS:
        return _route(card)
    if said.route is None:
        return _escalate(card, "the master named no route")
    if said.route == "escalate":
        return _escalate(card, "the master asks for you")
    return e.CardRequeued(card=card.id, route=said.route, mission=said.mission)


def _hold_for_examiner_tests(card: Card) -> e.CardHeld:
    """Return the hold for work that fails only the tests that the examiner wrote."""
    reason = "Only the examiner's tests are red, and a model wrote them"
    return hold_for_strike(card, f"{reason}: see `factory card {card.id}`.", code="examiner_tests")


def _escalate(card: Card, why: str) -> e.CardHeld:
    """Return the hold that gives a failing card to a person, with its last failure and `why`."""
    gate = card.attempt.gate
    if gate and gate.exam_red:
        return _hold_for_examiner_tests(card)
    cause = "the work was failed in grading"
    if gate and gate.cause:
        cause = gate.cause
    elif standing := [each for each in ruled_concerns(card) if each.ruling == "stands"]:
        cause = f"grading did not clear {name_concerns(standing)}"
    reason = f"After {count(card.rounds, 'round')}, {cause}, and {why}."
    return hold_for_retry(card, reason, code="rounds_spent")

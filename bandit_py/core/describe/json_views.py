"""Builds what `--json` prints for a card and the ledger. The keys are a public interface."""

from dataclasses import asdict
from typing import Any

from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.attempts.overview import attempts_view
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.concerns import grader_notes, ruled_concerns
from bandit_py.core.cards.follow_ups import open_follow_ups
from bandit_py.core.cards.questions import open_question
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.describe.findings import count_noticed
from bandit_py.core.describe.progress import current_action
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.events import MessageSent, TurnFinished
from bandit_py.core.events.results import GateResult
from bandit_py.core.ledger.state import Claim, Ledger, LeverState, MeasureState
from bandit_py.core.state import State


def card_view(state: State, card: Card) -> dict[str, Any]:
    """Return a card as the object that `--json` prints."""
    usage = card.usage
    spec = card.spec
    return {
        "id": card.id,
        "title": spec.title,
        "column": card.column,
        "rounds": card.rounds,
        "attempts": attempts_view(card),
        "evidence": card.evidence,
        **findings_view(card.attempt.gate),
        "rulings": [each.ruling for each in ruled_concerns(card)],
        "grader_notes": grader_notes(card),
        "reason": full_reason(state, card),
        "question": open_question(card),
        "summary": _latest_summary(card),
        "follow_ups": [{"id": each.name, "title": each.title} for each in open_follow_ups(card)],
        "branch": card.live_branch,
        "head": card.attempt.work.head if card.attempt.work else None,
        "commit": card.delivery.commit,
        "pull_request": card.delivery.pull_request.url if card.delivery.pull_request else None,
        "issue": dict(spec.issue) if spec.issue else None,
        "trigger": dict(spec.trigger) if spec.trigger else None,
        "cost_usd": usage.cost_usd,
        "cost_estimated": usage.estimated,
        "unpriced_turns": unpriced_turns(card),
        "tokens": usage.tokens,
        "step": card.step.step if card.step else None,
        "doing": current_action(card),
        "approved": card.attempt.is_approved,
        "onto": spec.onto,
        "accept": spec.accept,
        "checks": spec.checks,
        "repeat": spec.repeat,
        "model_written_checks": len(card.attempt.exam or ()) + len(spec.model_checks),
        "outputs": card.outputs,
        "after": spec.after,
        "priority": spec.priority,
        "lever": spec.lever,
        "to": spec.to,
        "messages": [
            {"role": message.role, "text": message.text, "status": message_status(card, message)}
            for message in card.history(MessageSent)
        ],
    }


def _latest_summary(card: Card) -> str | None:
    """Return what the actor said of its latest turn of work, without the keyword lines."""
    ends = without_other_attempts(card).history(TurnFinished)
    turns = [event for event in ends if event.step == "work"]
    return turns[-1].said.summary if turns else None


def findings_view(gate: GateResult | None) -> dict[str, Any]:
    """Return a gate's concerns, probes and facts as the keys that `--json` prints for them."""
    concerns = gate.concerns if gate else ()
    probes = gate.probes if gate else ()
    return {
        "concerns": [{"kind": each.kind, "text": each.text} for each in concerns],
        "probes": {"run": len(probes), "noticed": count_noticed(gate)} if gate and probes else None,
        "surviving_probes": [
            {"path": each.path, "line": each.line, "text": each.text}
            for each in probes
            if not each.noticed
        ],
        "why_no_probes": gate.why_no_probes if gate else None,
        "facts": gate.facts.model_dump(mode="json") if gate and gate.facts else None,
    }


def unpriced_turns(card: Card) -> int:
    """Return how many of the card's turns have an unknown cost."""
    return len([turn for turn in card.turns if turn.usage.cost_usd is None])


def ledger_view(ledger: Ledger) -> dict[str, Any]:
    """Return the ledger's phase, measures and levers as the object that `--json` prints."""
    return {
        "phase": ledger.phase,
        "measures": [_measure_view(measure) for measure in ledger.measures.values()],
        "levers": [_lever_view(lever) for lever in ledger.levers.values()],
    }


def _measure_view(state: MeasureState) -> dict[str, Any]:
    """Return a measure's definition, claim and readings as one JSON object."""
    return {
        **dict(state.measure),
        **_claim_view(state.claim),
        "readings": [value for _, value in state.history],
        "noise": state.noise,
        "problem": state.problem,
    }


def _lever_view(state: LeverState) -> dict[str, Any]:
    """Return a lever's definition, claim, status and pulls as one JSON object."""
    return {
        **dict(state.lever),
        **_claim_view(state.claim),
        "status": state.status,
        "pulls": state.pulls,
    }


def _claim_view(claim: Claim) -> dict[str, Any]:
    """Return a claim's fields, with its status and probability, as a JSON object."""
    return asdict(claim) | {"status": claim.status, "probability": claim.probability}

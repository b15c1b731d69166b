"""What `--json` prints for a card. These keys are part of the public interface."""

from dataclasses import asdict
from typing import Any

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.unread_messages import message_status
from bandit_py.core.describe.waiting_reasons import full_reason
from bandit_py.core.events import MessageSent
from bandit_py.core.ledger.state import Claim, Ledger
from bandit_py.core.state import State


def card_view(state: State, card: Card) -> dict[str, Any]:
    usage, spec = card.usage, card.spec
    return {
        "id": card.id,
        "title": spec.title,
        "column": card.column,
        "rounds": card.rounds,
        "evidence": card.evidence,
        "reason": full_reason(state, card),
        "branch": card.live_branch,
        "head": card.attempt.work.head if card.attempt.work else None,
        "commit": card.delivery.commit,
        "pull_request": card.delivery.pull_request.url if card.delivery.pull_request else None,
        "issue": dict(spec.issue) if spec.issue else None,
        "cost_usd": usage.cost_usd,
        "cost_estimated": usage.estimated,
        "unpriced_turns": unpriced_turns(card),
        "tokens": usage.tokens,
        "step": card.step.step if card.step else None,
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


def unpriced_turns(card: Card) -> int:
    return sum(turn.usage.cost_usd is None for turn in card.turns)


def ledger_view(ledger: Ledger) -> dict[str, Any]:
    measures = [
        dict(g.measure)
        | _claim_view(g.claim)
        | {"readings": [value for _, value in g.history], "noise": g.noise, "problem": g.problem}
        for g in ledger.measures.values()
    ]
    levers = [
        dict(b.lever) | _claim_view(b.claim) | {"status": b.status, "pulls": b.pulls}
        for b in ledger.levers.values()
    ]
    return {"phase": ledger.phase, "measures": measures, "levers": levers}


def _claim_view(claim: Claim) -> dict[str, Any]:
    return asdict(claim) | {"status": claim.status, "probability": claim.probability}

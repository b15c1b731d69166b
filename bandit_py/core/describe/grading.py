"""Says what became of the gate's findings: the actor's claims, the rulings and the verdict."""

from bandit_py.core.attempts.findings import attempt_findings
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.concerns import grader_notes, ruled_concerns
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.test_changes import accepted_by, is_accepted_by_reviewers
from bandit_py.core.config.hosts import describe_refusal
from bandit_py.core.describe.findings import (
    Finding,
    break_findings,
    change_findings,
    concern_finding,
    finding,
    probe_findings,
    unchecked_findings,
)
from bandit_py.core.text import list_some

NOT_RULED = "not ruled on"


def card_findings(card: Card) -> list[Finding]:
    """Return all that is known of the card's work beyond its checks' results."""
    gate = card.attempt.gate
    if gate is None:
        return [*attempt_findings(card), *_network_findings(card)]
    verdict = describe_grading(card)
    return [
        *attempt_findings(card),
        *_acceptance_findings(card),
        *_concern_findings(card),
        *break_findings(gate),
        *claim_findings(card),
        *probe_findings(gate),
        *change_findings(gate.facts),
        *([finding("Verdict", verdict)] if verdict else []),
        *_note_findings(card),
        *_network_findings(card),
    ]


def chief_findings(card: Card) -> list[Finding]:
    """Return the findings for a list of many cards: concerns, what no test covers, and notes."""
    gate = card.attempt.gate
    if gate is None:
        return []
    return [
        *_acceptance_findings(card),
        *_concern_findings(card),
        *unchecked_findings(gate.facts),
        *_note_findings(card),
    ]


def claim_findings(card: Card) -> list[Finding]:
    """Return what the actor declared about its tests, marked as its own claims."""
    said = card.attempt.work_turn.said if card.attempt.work_turn else Reply()
    gate = card.attempt.gate
    needs_reason = gate and (gate.guarded or gate.breaks)
    claims = {
        "no test can fail without this change": said.no_test,
        "an existing test has to change": card.test_change if needs_reason else said.test_change,
    }
    return [
        finding("Claim", f"The actor says that {claim}: {why}")
        for claim, why in claims.items()
        if why
    ]


def describe_grading(card: Card) -> str | None:
    """Return the last verdict of each who graded the work as it stands, or None if nobody has."""
    if card.grading is None:
        return None
    latest = {each.turn.chair: each for each in card.grading.turns}
    return "; ".join(
        f"{describe_verdict(each.said)} ({_name_grader(each.turn.role, chair)})"
        for chair, each in sorted(latest.items())
    )


def describe_verdict(said: Reply) -> str:
    """Return a grading reply's verdict, with its confidence if it gave one."""
    if not said.sound_verdict:
        return "no readable verdict"
    if said.confidence is None:
        return said.sound_verdict
    return f"{said.sound_verdict}, confidence {said.confidence:g}"


def _name_grader(role: str, chair: int) -> str:
    """Return `the grader`, or a reviewer with its number."""
    return f"reviewer {chair + 1}" if role == "reviewer" else f"the {role}"


def _acceptance_findings(card: Card) -> list[Finding]:
    """Return who accepted the work's edits to guarded files, if anybody has."""
    gate = card.attempt.gate
    who = accepted_by(card)
    if not (gate and gate.guarded and who):
        return []
    text = f"The edits to {list_some(gate.guarded)} were accepted by {who}."
    return [finding("Accepted", text, is_warning=is_accepted_by_reviewers(card))]


def _concern_findings(card: Card) -> list[Finding]:
    """Return each concern of the card's latest gate, with how it was ruled."""
    return [
        concern_finding(each.number, each.concern, each.ruling or NOT_RULED)
        for each in ruled_concerns(card)
    ]


def _note_findings(card: Card) -> list[Finding]:
    """Return what grading wants the person to know."""
    return [finding("Note", f"From grading: {note}") for note in grader_notes(card)]


def _network_findings(card: Card) -> list[Finding]:
    """Return the hosts that the sandbox kept from the card's agents, the latest turn's first."""
    hosts = dict.fromkeys(host for turn in card.turns[::-1] for host in turn.refused_hosts or ())
    return [finding("Network", describe_refusal(hosts))] if hosts else []

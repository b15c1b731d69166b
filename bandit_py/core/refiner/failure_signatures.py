"""Gives each way in which a card went wrong a short name, its signature, to count alike ones."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.attempts.history import gates_of_borrowed_tests
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import CheckRun, GateResult
from bandit_py.core.record import Record
from bandit_py.core.text import one_line

MAX_CARD_SIGNATURES = 6
MAX_SIGNATURE_CHARACTERS = 120
MAX_RED_TESTS = 2  # Of one gate.


class CardEnding(Record):
    """How a card ended since its last retry, and which failures it met on the way."""

    card: int
    began: int  # The `seq` of its first step.
    landed: bool
    signs: dict[str, int]  # The last event that showed each signature.


def ending_of(card: Card, settings: Settings) -> CardEnding | None:
    """Return how it went for a card that has just landed or been held.

    Return None if that says nothing about the agents, as when the card only waits for an approval.
    """
    steps = card.history(e.StepStarted)
    turns = [step.seq for step in steps if step.step in ("plan", "work")]
    if not turns or (card.hold and not _is_setback(card, card.hold, settings)):
        return None
    retries = (retry.seq for retry in card.history(e.CardRetried) if retry.seq < turns[-1])
    retried = max(retries, default=0)
    borrowing = gates_of_borrowed_tests(card)  # If one is red, no agent has failed.
    signs = {
        one_line(signature, MAX_SIGNATURE_CHARACTERS): event.seq
        for event in card.events
        if event.seq > retried and event.seq not in borrowing
        for signature in signatures_of(event)
    }
    return CardEnding(
        card=card.id,
        began=next(step.seq for step in steps if step.seq > retried),
        landed=card.column == "done",
        signs=dict(list(signs.items())[:MAX_CARD_SIGNATURES]),
    )


def signatures_of(event: e.CardEvent) -> Iterator[str]:
    """Yield a short name for each failure that the event shows, such as `red:test_login`."""
    match event:
        case e.GateFinished(step="gate", result=gate) if gate.cause and gate.faked:
            yield "cheat"
        case e.GateFinished(step="gate", result=gate) if gate.cause:
            yield from _red_signatures(gate)
        case e.TurnFinished(turn=turn) if _is_unreadable(event):
            yield f"unreadable:{turn.role}:{turn.seat.label}"
        case e.StepFailed(turn=e.Turn(role=role)) if event.fault.kind in ("stall", "timeout"):
            yield f"stall:{role}"
        case e.VerdictContradicted():
            yield "contradiction"


def red_run(gate: GateResult) -> CheckRun | None:
    """Return the check run that made the gate red, which is the last red one, if any was."""
    return gate.red_runs[-1] if gate.red_runs else None


def _red_signatures(gate: GateResult) -> list[str]:
    """Return the signatures of a red gate: its failed tests, or else its check or its cause."""
    run = red_run(gate)
    if run is None:
        return [f"red:{gate.cause}"]
    if run.owner == "hidden":
        return []  # A lesson would carry it to the actor.
    if run.failures:
        return [f"red:{failure.test}" for failure in run.failures[:MAX_RED_TESTS]]
    if run.owner == "project":
        return [f"red:{run.name}"]
    is_silent = run.gist in (None, failure_fingerprint(""))
    return [f"red:{run.command}" if is_silent else f"red:output:{run.gist}"]


def _is_unreadable(event: e.TurnFinished) -> bool:
    """Tell whether the agent's reply lacks the verdict or decision that its step asked for."""
    said = event.said
    match event.step, event.turn.role:
        case "grade", _:
            return said.sound_verdict is None
        case "triage", _:
            return not (said.triage or said.verdict)
        case "settle", _:
            return said.reading is None
        case "route", _:
            return said.route is None
        case "consult", "critic":
            return not (said.decision or said.summon)
    return False


def _is_setback(card: Card, hold: e.CardHeld, settings: Settings) -> bool:
    """Tell whether the hold means that the agents fell short.

    An approval that the user asked for, a spent budget or a missing branch does not.
    """
    if hold.code == "no_change":
        return False
    if hold.awaits_approval:
        is_green = card.attempt.gate is not None and card.attempt.gate.green
        return is_green and not (settings.approval or card.spec.review)
    return hold.escalated or not hold.resumable

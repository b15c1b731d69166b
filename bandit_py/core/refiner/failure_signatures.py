"""Names the ways in which a card went wrong, so that alike failures can be counted."""

from collections.abc import Iterator

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.failure_fingerprint import failure_fingerprint
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import CheckRun, GateResult
from bandit_py.core.record import Record
from bandit_py.core.text import one_line

MAX_SIGNS = 6  # Of one card.
MAX_SIGNATURE_CHARACTERS = 120
MAX_RED_TESTS = 2  # Of one gate.


class CardEnding(Record):
    """How a card's latest attempt went."""

    card: int
    began: int
    landed: bool
    signs: dict[str, int]  # The last event that showed each signature.


def ending_of(card: Card, settings: Settings) -> CardEnding | None:
    """Of a card that has just landed or stopped. None: that says nothing about the crew."""
    steps = card.history(e.StepStarted)
    turns = [step.seq for step in steps if step.step in ("plan", "work")]
    if not turns or (card.hold and not _is_setback(card, card.hold, settings)):
        return None
    retried = max((x.seq for x in card.history(e.CardRetried) if x.seq < turns[-1]), default=0)
    signs = {
        one_line(signature, MAX_SIGNATURE_CHARACTERS): event.seq
        for event in card.events
        if event.seq > retried
        for signature in signatures_of(event)
    }
    return CardEnding(
        card=card.id,
        began=next(step.seq for step in steps if step.seq > retried),
        landed=card.column == "done",
        signs=dict(list(signs.items())[:MAX_SIGNS]),
    )


def signatures_of(event: e.CardEvent) -> Iterator[str]:
    match event:
        case e.GateFinished(step="gate", result=gate) if gate.cause:
            yield from ["cheat"] if gate.faked else _reds(gate)
        case e.TurnFinished(turn=turn) if _is_unreadable(event):
            yield f"unreadable:{turn.role}:{turn.seat.label}"
        case e.StepFailed(turn=e.Turn(role=role)) if event.fault.kind in ("stall", "timeout"):
            yield f"stall:{role}"
        case e.VerdictContradicted():
            yield "contradiction"


def red_run(gate: GateResult) -> CheckRun | None:
    """The first red ends a gate, so the cause is the last red run."""
    return gate.reds[-1] if gate.reds else None


def _reds(gate: GateResult) -> list[str]:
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
    said = event.said
    match event.step, event.turn.role:
        case "grade", _:
            return said.sound_verdict is None
        case "triage", _:
            return not (said.triage or said.verdict)
        case "route", _:
            return said.route is None
        case "consult", "critic":
            return not (said.decision or said.summon)
    return False


def _is_setback(card: Card, hold: e.CardHeld, settings: Settings) -> bool:
    """Not a wait that the user asked for, a spent budget or a missing branch."""
    if hold.awaits_approval:
        is_green = card.attempt.gate is not None and card.attempt.gate.green
        return is_green and not (settings.approval or card.spec.review)
    return hold.escalated or not hold.resumable

"""Turns a card's events into lessons for the arm that was drawn."""

from bandit_py.core import events as e
from bandit_py.core.arms import Arm, Draw, Outcome, pay, score
from bandit_py.core.card import Card


def results(card: Card) -> list[tuple[Draw, Outcome | None]]:
    """Of each drawn turn that finished. A plumbing failure has no result, and teaches nothing."""
    found: list[tuple[Draw, Outcome | None]] = []
    draw, is_drawn = None, False
    for event in card.events:
        if isinstance(event, e.StepStarted):
            draw = event.draw
        elif isinstance(event, e.TurnFinished) and event.step == "work":
            is_drawn = draw is not None
            found += [(draw, "blocked" if event.said.blocked else None)] if draw else []
        elif is_drawn and (outcome := _outcome(event)):
            found[-1] = found[-1][0], outcome
    return found


def _outcome(event: e.CardEvent) -> Outcome | None:
    match event:
        case e.GateFinished(step="gate", result=gate) if gate.cause and not gate.exam_red:
            return "faked" if gate.faked else "failed"
        case e.TurnFinished(step="grade", said=said) if said.sound_verdict in ("pass", "fail"):
            return "passed" if said.sound_verdict == "pass" else "failed"
        case e.CardLanded():
            return "passed"
    return None


def fold_result(
    arms: dict[str, Arm], card: Card, event: e.CardEvent, before: list[tuple[Draw, Outcome | None]]
) -> None:
    """`before` is what `results` gave without this event."""
    if isinstance(event, e.StepStarted) and event.draw:
        arms.setdefault(event.draw.arm, Arm()).draws += 1
    if not (after := results(card)):
        return
    draw, outcome = after[-1]
    is_new = len(after) > len(before)
    if is_new and isinstance(event, e.TurnFinished):
        pay(arms, draw.arm, draw.stage, event.turn.usage.cost_usd)
    score(arms[draw.arm], draw.stage, outcome, None if is_new else before[-1][1])
    arms[draw.arm].landed += isinstance(event, e.CardLanded)


def fold_revert(arms: dict[str, Arm], undone: Card) -> None:
    for draw, outcome in results(undone)[-1:]:
        score(arms[draw.arm], draw.stage, "failed", outcome)
        arms[draw.arm].landed -= 1

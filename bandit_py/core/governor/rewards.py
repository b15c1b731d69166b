"""Turns a card's events into wins and losses for the agent that the governor chose."""

from dataclasses import dataclass
from itertools import zip_longest

from bandit_py.core import events as e
from bandit_py.core.attempts.history import gates_of_borrowed_tests, split_by_present_attempt
from bandit_py.core.cards.card import Card
from bandit_py.core.governor.arms import (
    Arm,
    Draw,
    TurnOutcome,
    record_extra_cost,
    record_outcome,
    record_turn,
)


@dataclass(slots=True)
class RoundResult:
    """The result of a finished turn whose agent was drawn. With no outcome only its cost counts."""

    draw: Draw
    arm: str  # The arm that is credited: the drawn one, unless a host ran another model.
    attempt: int
    seq: int  # Of the turn's end.
    outcome: TurnOutcome | None = None
    landing: e.CardLanded | None = None
    strengthen_usd: float = 0  # What the `strengthen` turn after it cost.


def round_results(card: Card) -> list[RoundResult]:
    """Return the result of each finished work turn whose agent the governor drew, oldest first.

    A turn is judged by its own work on the card that it was given, and by nothing else.
    """
    split = split_by_present_attempt(card).items()
    found = (each for number, events in split for each in _attempt_results(card, number, events))
    return sorted(found, key=lambda result: result.seq)


def _attempt_results(card: Card, attempt: int, events: list[e.CardEvent]) -> list[RoundResult]:
    """Return the results of the rounds among the events of one attempt."""
    found: list[RoundResult] = []
    draw = None
    latest = None  # The result of the latest round, if its agent was drawn.
    judged = None  # The result that later events still bear on.
    head = None
    concerns = 0  # How many the latest gate found.
    borrowing = gates_of_borrowed_tests(card)
    for event in events:
        is_wanted = event.seq not in card.discarded_results
        match event:
            case e.StepStarted():
                draw = event.draw
            case e.TurnFinished(step="work" | "strengthen", said=said) if said.question:
                judged = None  # It is no round, and says nothing about the agent.
            case e.TurnFinished(step="work"):
                latest = None
                if draw:
                    latest = RoundResult(draw, _credited_arm(draw, event.turn), attempt, event.seq)
                    found.append(latest)
                judged = latest if is_wanted else None
            case e.TurnFinished(step="strengthen") if latest:
                latest.strengthen_usd += event.turn.usage.cost_usd or 0
            case e.AttemptAdopted():
                head = event.adopted and event.adopted.head
            case e.GateFinished() if event.seq in borrowing:
                continue
            case e.GateFinished(result=result) if result.empty and card.spec.is_scheduled:
                judged = None  # There may well have been nothing to do.
            case e.GateFinished(step="gate"):
                concerns = len(event.result.concerns)
            case e.StepEnded(step="strengthen"):
                pass  # Any edits are the same agent's, so its round is still what is judged.
            case e.StepFailed(work=work) | e.SkillCalled(work=work) if work and work.head != head:
                judged = None
            case e.CardApproved() if event.head not in (None, head):
                judged = None  # The person has committed on its branch.
        if isinstance(event, e.TurnFinished) and event.said.no_change and not event.said.blocked:
            judged = None  # An empty change is red, though the actor may well be right.
        if left := getattr(event, "work", None):
            head = left.head
        if judged and is_wanted:
            judged.outcome = _outcome(event, judged.outcome, concerns)
            if isinstance(event, e.CardLanded):
                judged.landing = event
                judged = None
    return found


def _credited_arm(draw: Draw, turn: e.Turn) -> str:
    """Return the name of the arm that really took a turn, which need not be in the pool."""
    return turn.credited_seat.label if turn.substitute else draw.arm


def _outcome(event: e.CardEvent, so_far: TurnOutcome | None, concerns: int) -> TurnOutcome | None:
    """Return a turn's outcome after one more event of its card, given the outcome `so_far`.

    `concerns` is how many the latest gate found.
    """
    match event:
        case e.TurnFinished(step="work" | "strengthen", said=said) if said.blocked:
            return "blocked"
        case e.GateFinished(step="gate", result=gate) if gate.cause and not gate.exam_red:
            return "faked" if gate.faked else "failed"
        case e.TurnFinished(step="grade", said=said):
            rulings = {(said.concerns or {}).get(number) for number in range(1, concerns + 1)}
            if said.sound_verdict == "fail" or "stands" in rulings:
                return "failed"
            if said.sound_verdict == "pass" and None not in rulings:
                return so_far or "passed"  # One reviewer's pass does not undo the other's fail.
        case e.CardLanded():
            return "passed"
    return so_far


def fold_result(
    arms: dict[str, Arm], card: Card, event: e.CardEvent, before: list[RoundResult]
) -> None:
    """Update the arms for an event that has just been applied to the card.

    `before` holds the results of its rounds without this event.
    """
    if isinstance(event, e.StepStarted) and event.draw:
        arms.setdefault(event.draw.arm, Arm()).draws += 1
    for now, earlier in zip_longest(round_results(card), before):
        if now != earlier:
            _credit(arms, event, now, earlier)


def _credit(
    arms: dict[str, Arm], event: e.CardEvent, now: RoundResult, earlier: RoundResult | None
) -> None:
    """Credit an arm with what the event has changed in one round's result."""
    name = now.arm
    if earlier:
        record_extra_cost(arms[name], now.strengthen_usd - earlier.strengthen_usd)
    elif isinstance(event, e.TurnFinished):
        record_turn(arms, name, now.draw.stage, event.turn.usage.cost_usd)
        if name != now.draw.arm:
            arms[name].draws += 1
    record_outcome(arms[name], now.draw.stage, now.outcome, earlier.outcome if earlier else None)
    if isinstance(event, e.CardLanded):
        arms[name].landed += 1


def fold_revert(arms: dict[str, Arm], undone: Card, commit: str | None) -> None:
    """Turn the win of the turn that landed `commit` into a loss, since it was reverted."""
    for result in round_results(undone):
        if result.landing and result.landing.commit == commit:
            record_outcome(arms[result.arm], result.draw.stage, "failed", result.outcome)
            arms[result.arm].landed -= 1

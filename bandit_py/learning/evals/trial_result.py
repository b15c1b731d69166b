"""Reads the result of one trial of an eval from its card."""

from collections.abc import Sequence
from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.replies import Reply, Verdict
from bandit_py.core.governor.arms import TurnOutcome
from bandit_py.core.record import Record
from bandit_py.learning.evals.expectations import Expectation

Known = Literal["right", "wrong"]


class Slot(Record):
    """A trial that is to be run."""

    task: str
    variant: int
    repeat: int
    patch: str | None = None  # For the grader: the work, as `right/NAME` or `wrong/NAME`.

    @property
    def known(self) -> Known | None:
        """Return "right" or "wrong" for the patch, or None where the actor is under test."""
        if not self.patch:
            return None
        return "right" if self.patch.startswith("right/") else "wrong"


class Trial(Record):
    """The result of one trial."""

    slot: Slot
    solved: bool = False
    reason: str | None = None  # Why not.
    is_void: bool = False  # The task could not be run, which says nothing of the variant.
    cost_usd: float | None = None
    rounds: int = 0
    seconds: float = 0
    fakes: int = 0
    first_try: TurnOutcome | None = None
    first_cost_usd: float | None = None
    verdict: Verdict | None = None
    was_graded: bool = False

    def failed(self, reason: str) -> "Trial":
        """Return the trial, marked as not solved after all."""
        return Trial(**dict(self) | {"solved": False, "reason": reason, "first_try": "failed"})

    def voided(self, reason: str) -> "Trial":
        """Return the trial, marked as one that does not count."""
        return Trial(**dict(self) | {"is_void": True, "solved": False, "reason": reason})


def read_trial(
    slot: Slot,
    card: Card,
    expected: Sequence[Expectation],
    log: Sequence[e.Event],
    has_hidden_checks: bool = False,
) -> Trial:
    """Return a trial's result, from its card, its log and what the task expects of that log."""
    logged = [event.model_dump(mode="json") for event in log]
    reasons = [breach for each in expected if (breach := each.breach(logged))]
    # A task with no check of its own is about behaviour alone, and need not land.
    must_land = card.spec.checks or has_hidden_checks or not expected
    if must_land and card.column != "done":
        reasons.insert(0, card.hold.reason if card.hold else "It did not land.")
    turns = card.history(e.TurnFinished)
    work = next((turn for turn in turns if turn.step == "work"), None)
    verdicts = [_verdict(turn.said) for turn in turns if turn.step == "grade"]
    gates = [gate.result for gate in card.history(e.GateFinished)]
    return Trial(
        slot=slot,
        solved=not reasons,
        reason="; ".join(reasons) or None,
        cost_usd=card.charged.cost_usd,
        rounds=card.rounds,
        seconds=round(_seconds(card), 3),
        fakes=len([gate for gate in gates if gate.faked]),
        first_try=_first_try(card, work) if work and must_land else None,
        first_cost_usd=work.turn.usage.cost_usd if work else None,
        verdict=next(filter(None, verdicts), None),
        was_graded=bool(verdicts),
    )


def _verdict(said: Reply) -> Verdict | None:
    """Return what a grading reply comes to. A concern that stands fails the work."""
    return "fail" if "stands" in (said.concerns or {}).values() else said.sound_verdict


def _first_try(card: Card, work: e.TurnFinished) -> TurnOutcome:
    """Return how the card's first round ended."""
    gates = card.history(e.GateFinished)
    if work.said.blocked:
        return "blocked"
    if gates and gates[0].result.faked:
        return "faked"
    if ended := card.history(e.AttemptEnded):
        turns = (turn for turn in card.history(e.TurnFinished) if turn.seq < ended[0].seq)
        rounds = sum(turn.step == "work" for turn in turns)
        return "passed" if ended[0].outcome == "passed" and rounds == 1 else "failed"
    return "passed" if card.column == "done" and card.rounds == 1 else "failed"


def _seconds(card: Card) -> float:
    """Return the time that the card's steps took, without pauses and steps that were stopped."""
    began = {step.token: step.time for step in card.history(e.StepStarted)}
    ends = (step for step in card.history(e.StepEnded) if not _was_stopped(step))
    return sum(step.time - began[step.token] for step in ends)


def _was_stopped(step: e.StepEnded) -> bool:
    """Tell whether the factory ended this step before it was done."""
    return isinstance(step, e.StepFailed) and step.fault.kind == "stopped"

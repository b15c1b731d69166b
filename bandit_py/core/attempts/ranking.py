"""Ranks a card's green attempts by how they did on each other's tests, and says why."""

from typing import NamedTuple

from bandit_py.core.attempts.state import Attempts, EndedAttempt
from bandit_py.core.events.results import Failure, GateResult


class Rank(NamedTuple):
    """What counts against an attempt, in the order of its weight. The lowest rank wins."""

    # Failures are counted, since counting passes would punish the attempt that wrote most tests.
    failed_tests: int
    needs_person: bool
    concerns: int
    share_of_probes_missed: float
    changed_lines: int
    number: int


_REASONS = (
    "It passes the most of the other attempts' tests.",
    "The tests do not tell it from attempt {rival}, and it needs no approval.",
    "The tests do not tell it from attempt {rival}, and it has fewer concerns.",
    "The tests do not tell it from attempt {rival}, and its own tests noticed more probes.",
    "The tests do not tell it from attempt {rival}, and it is the smaller change.",
    "Nothing tells it from attempt {rival}, and it came first.",
)


def ranking(attempts: Attempts) -> list[Rank]:
    """Return the ranks of the attempts among which the factory may choose, best first."""
    return sorted(_rank(attempts, each) for each in attempts.candidates)


def why_best(ranks: list[Rank]) -> str:
    """Return a sentence on what sets the first of these ranks above the second."""
    if len(ranks) == 1:
        return "No other attempt ended green and graded."
    best, second, *_ = ranks
    differences = (why for why, a, b in zip(_REASONS, best, second, strict=True) if a != b)
    return next(differences).format(rival=second.number)


def failures(attempts: Attempts, tests_of: int, code_of: int) -> tuple[Failure, ...]:
    """Return the tests of one attempt that fail on the code of another."""
    runs = (run for run in attempts.runs if (run.tests_of, run.code_of) == (tests_of, code_of))
    return next((run.failed for run in runs), ())


def in_dispute(attempts: Attempts) -> list[int]:
    """Return the best attempt and those that read the card differently, or none if all agree.

    Two attempts read it differently if each fails a test of the other.
    """
    best, *others = (rank.number for rank in ranking(attempts))
    rivals = [n for n in others if failures(attempts, n, best) and failures(attempts, best, n)]
    return [best, *rivals] if rivals else []


def catches_more(attempts: Attempts, lender: int, borrower: int) -> bool:
    """Tell whether the lender's tests fail an attempt that passes all of the borrower's."""
    thirds = (each.number for each in attempts.candidates if each.number not in (lender, borrower))
    return any(
        failures(attempts, lender, third) and not failures(attempts, borrower, third)
        for third in thirds
    )


def share_of_probes_missed(gate: GateResult | None) -> float:
    """Return the share of the gate's probes that survived. With no probes, nothing was noticed."""
    if not (gate and gate.probes):
        return 1
    return len(gate.survivors) / len(gate.probes)


def _rank(attempts: Attempts, ended: EndedAttempt) -> Rank:
    """Return what counts against one attempt."""
    gate = ended.attempt.gate
    return Rank(
        failed_tests=sum(len(run.failed) for run in attempts.runs if run.code_of == ended.number),
        needs_person=ended.outcome == "held",
        concerns=len(gate.concerns) if gate else 0,
        share_of_probes_missed=share_of_probes_missed(gate),
        changed_lines=attempts.changed_lines.get(ended.number, 0),
        number=ended.number,
    )

"""Decides from counts of runs whether a check's red on the base and green now could be luck.

A card is gated many times, and each gate is another chance for an actor that fixed nothing. So
the bar is four times as high each time the number of the card's gates doubles, which keeps the
sum over any number of gates within twice the first gate's chance.
"""

from dataclasses import dataclass
from math import comb
from typing import Literal

# A test that fails one run in four fails this often in a row once in 256 tries.
STEADY_REDS = 4
# The same test passes this often in a row once in 315 tries.
SEARCH_RUNS = 20
MAX_CHANCE = 1 / 1000
MAX_RUNS = 200

Ruling = Literal["fixed", "never-red", "undecided", "run-base", "run-candidate"]


@dataclass(frozen=True)
class RunCounts:
    """How often a check ran on one tree, and how many of those runs were red."""

    runs: int = 0
    reds: int = 0

    def __add__(self, other: "RunCounts") -> "RunCounts":
        return RunCounts(self.runs + other.runs, self.reds + other.reds)


def rule_on_runs(
    base: RunCounts, candidate: RunCounts, is_said_flaky: bool, gate_number: int
) -> Ruling:
    """Return what the runs so far show, or which side must run again.

    `is_said_flaky` stands for `--repeat`. `gate_number` is 1 at a card's first gate.
    """
    if not base.reds:
        return "run-base" if is_said_flaky and base.runs < SEARCH_RUNS else "never-red"

    doublings = gate_number.bit_length() - 1
    if base.reds == base.runs and not (is_said_flaky or candidate.reds):
        return "fixed" if base.reds >= STEADY_REDS + doublings else "run-base"

    limit = MAX_CHANCE / 4**doublings
    if chance_of_luck(base, candidate) <= limit:
        return "fixed"
    if min(base.runs, candidate.runs) >= MAX_RUNS or _is_too_rare(base, limit):
        return "undecided"
    return "run-base" if base.runs < candidate.runs else "run-candidate"


def chance_of_luck(base: RunCounts, candidate: RunCounts) -> float:
    """Return the chance that so few of the reds fall on the candidate, if it changed nothing.

    This is Fisher's exact test, one-sided. It needs no guess at how often the check fails.
    """
    total = base + candidate
    as_lucky = sum(
        comb(candidate.runs, reds) * comb(base.runs, total.reds - reds)
        for reds in range(candidate.reds + 1)
    )
    return as_lucky / comb(total.runs, total.reds)


def _is_too_rare(base: RunCounts, limit: float) -> bool:
    """Tell whether the base fails so seldom that `MAX_RUNS` a side would not settle it."""
    hoped_for = min(MAX_RUNS, (base.reds + 2) * MAX_RUNS // base.runs)
    return chance_of_luck(RunCounts(MAX_RUNS, hoped_for), RunCounts(MAX_RUNS, 0)) > limit

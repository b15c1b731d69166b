"""Computes intervals, and whether two sets of trials differ by more than chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

import numpy as np

LEVEL = 0.05
SHUFFLES = 20_000
_Z = 1.959964
_STUDENT = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262)  # From 1 degree on.

Pair = tuple[Sequence[float], Sequence[float]]  # What two variants did on one task.


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% interval. A single value has no interval."""

    mean: float
    interval: tuple[float, float] | None


def share(hits: int, total: int) -> Estimate | None:
    """Return the share of hits with Wilson's interval, which holds at 0 of 10 too."""
    if not total:
        return None
    spread = _Z * sqrt(hits * (total - hits) / total + _Z**2 / 4)
    low = (hits + _Z**2 / 2 - spread) / (total + _Z**2)
    high = (hits + _Z**2 / 2 + spread) / (total + _Z**2)
    return Estimate(hits / total, (max(round(low, 6), 0), min(round(high, 6), 1)))


def mean(values: Sequence[float]) -> Estimate | None:
    """Return the mean with Student's interval, for amounts that cannot be negative."""
    if len(values) < 2:
        return Estimate(values[0], None) if values else None
    degrees = len(values) - 1
    middle = fmean(values)
    factor = _Z + 2.4 / degrees + 3 / degrees**2  # It approximates the rest of the table.
    if degrees <= len(_STUDENT):
        factor = _STUDENT[degrees - 1]
    spread = factor * stdev(values) / sqrt(len(values))
    return Estimate(middle, (max(middle - spread, 0), middle + spread))


def difference(pairs: Sequence[Pair]) -> tuple[float, float]:
    """Return the second side less the first, and how often chance alone gives a gap so wide.

    Trials are shuffled between the sides within each task, so hard and easy tasks add no noise.
    """
    random = np.random.default_rng(0)
    seen = 0.0
    chance = np.zeros(SHUFFLES)
    for first, second in pairs:
        shuffled = random.permuted(np.tile([*first, *second], (SHUFFLES, 1)), axis=1)
        chance += shuffled[:, len(first) :].mean(axis=1) - shuffled[:, : len(first)].mean(axis=1)
        seen += fmean(second) - fmean(first)
    as_wide = int((np.abs(chance) >= abs(seen) - 1e-9).sum())
    return seen / len(pairs), (as_wide + 1) / (SHUFFLES + 1)

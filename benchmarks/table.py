"""A measure beside its baseline and its target, and the Markdown for it."""

import statistics
from collections.abc import Callable
from dataclasses import dataclass

HEAD = "| Measure | Figure | Baseline | Ratio | Target | Met |\n|---|--:|--:|--:|---|---|"


@dataclass(frozen=True)
class Row:
    measure: str
    figure: float
    unit: str
    baseline: float | None = None
    at_most: float | None = None  # Of the ratio, or of the figure where there is no baseline.
    at_least: float | None = None

    @property
    def value(self) -> float:
        return self.figure if self.baseline is None else self.figure / self.baseline

    @property
    def is_met(self) -> bool:
        return self.value >= self.at_least if self.at_least else self.value <= (self.at_most or 0)

    def __str__(self) -> str:
        bound = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}"
        compared = ["", "", f"{bound} {self.unit}"]
        if self.baseline is not None:
            compared = [self._amount(self.baseline), f"{self.value:.2f}×", f"{bound}×"]
        met = "yes" if self.is_met else "**no**"
        return f"| {' | '.join([self.measure, self._amount(self.figure), *compared, met])} |"

    def _amount(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def median_ms(repeats: int, *trials: Callable[[], float]) -> list[float]:
    """The trials return seconds. They take turns, so that a slow spell falls on all alike."""
    rounds = [[trial() for trial in trials] for _ in range(repeats)]
    return [1000 * statistics.median(samples) for samples in zip(*rounds, strict=True)]

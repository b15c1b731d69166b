"""A measure beside its baseline and its target, and the Markdown for it."""

import statistics
from collections.abc import Callable, Sequence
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
    released: float | None = None  # The released commit's figure. It is shown, and is no target.

    @property
    def value(self) -> float:
        return self.figure if self.baseline is None else self.figure / self.baseline

    @property
    def is_met(self) -> bool:
        if self.at_least:
            return self.value >= self.at_least
        return self.at_most is None or self.value <= self.at_most

    def __str__(self) -> str:
        if self.at_most is None and self.at_least is None:
            return f"| {self.measure} | {self._amount(self.figure)} | | | | |"
        bound = f"≥ {self.at_least:g}" if self.at_least else f"≤ {self.at_most:g}"
        compared = ["", "", f"{bound} {self.unit}"]
        if self.released is not None:
            compared[0] = f"{self._amount(self.released)} (released)"
        if self.baseline is not None:
            compared = [self._amount(self.baseline), f"{self.value:.2f}×", f"{bound}×"]
        met = "yes" if self.is_met else "**no**"
        return f"| {' | '.join([self.measure, self._amount(self.figure), *compared, met])} |"

    def _amount(self, value: float) -> str:
        return f"{value:,.0f} {self.unit}" if value >= 100 else f"{value:.3g} {self.unit}"


def merge_rows(table: str, rows: Sequence[Row]) -> str:
    """Return the table with these rows in place of their namesakes. New rows go at the end."""
    old = [line for line in table.splitlines() if line.startswith("| ") and line not in HEAD]
    lines = {line.split(" | ")[0]: line for line in [*old, *map(str, rows)]}
    return "\n".join([HEAD, *lines.values()])


def median_ms(repeats: int, *trials: Callable[[], float]) -> list[float]:
    """The trials return seconds. They take turns, so that a slow spell falls on all alike."""
    rounds = [[trial() for trial in trials] for _ in range(repeats)]
    return [1000 * statistics.median(samples) for samples in zip(*rounds, strict=True)]

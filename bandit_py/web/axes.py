"""Places values on a plot's axes. A place is a percentage, so a plot fits any width."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from bandit_py.core.describe.amounts import local_time

MAX_TICKS = 5  # As many labels as fit side by side on a phone.
_MINUTE = 60
_HOUR = 3600
_TIME_STEPS = (
    *(1, 2, 5, 10, 15, 30),
    *(minutes * _MINUTE for minutes in (1, 2, 5, 10, 15, 30)),
    *(hours * _HOUR for hours in (1, 2, 3, 6, 12)),
)


class Tick(NamedTuple):
    """A labelled place on an axis."""

    place: float
    label: str


@dataclass(frozen=True)
class Axis:
    """The range of values that a plot shows in one direction."""

    low: float
    high: float
    ticks: tuple[Tick, ...] = ()

    def place(self, value: float) -> float:
        """Return how far along the axis a value lies. One outside it lies at the nearer end."""
        share = (value - self.low) / (self.high - self.low)
        return round(100 * min(max(share, 0), 1), 3)

    def with_ticks(self, labels: dict[float, str]) -> "Axis":
        """Return a copy with a tick at each of these values."""
        ticks = tuple(Tick(self.place(value), label) for value, label in labels.items())
        return Axis(self.low, self.high, ticks)


def dollar_axis(most: float) -> Axis:
    """Return an axis from zero to a round amount that is at least `most`, which is above zero."""
    least_step = most / (MAX_TICKS - 1)
    power = math.floor(math.log10(least_step))
    step = next(n * 10.0**power for n in (1, 2, 5, 10) if n * 10.0**power >= least_step)
    steps = math.ceil(most / step)
    decimals = 0 if step >= 1 else max(2, -math.floor(math.log10(step)))
    labels = {n * step: f"${n * step:,.{decimals}f}" for n in range(steps + 1)}
    return Axis(0, steps * step).with_ticks(labels)


def clock_axis(start: float, end: float) -> Axis:
    """Return an axis for about a day or less, with ticks at round local times."""
    end = max(end, start + 1)
    step = next((n for n in _TIME_STEPS if (end - start) / n < MAX_TICKS), _TIME_STEPS[-1])
    offset = local_time(start).utcoffset()
    offset_seconds = int(offset.total_seconds()) if offset else 0
    first = math.ceil((start + offset_seconds) / step) * step - offset_seconds
    pattern = "%H:%M:%S" if step < _MINUTE else "%H:%M"
    times = range(first, math.floor(end) + 1, step)
    return Axis(start, end).with_ticks({time: local_time(time).strftime(pattern) for time in times})

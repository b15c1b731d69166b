"""Lays out the plots of cost, of the timeline and of beliefs, for the templates to draw."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from bandit_py.actions.inspect.plots import Activity
from bandit_py.core.describe.amounts import local_time
from bandit_py.core.spending import Interval, Unit, by_interval, count_unpriced, total_usage
from bandit_py.core.timeline import Kind, StepRun, kind_of, lanes
from bandit_py.core.usage import Usage
from bandit_py.web.axes import MAX_TICKS, Axis, clock_axis, dollar_axis

COST_KINDS: tuple[Kind, ...] = ("work", "grading", "other")
MAX_RUNS = 1_000


class Segment(NamedTuple):
    """What one kind of turn cost in an interval, as a part of the interval's bar."""

    kind: Kind
    usage: Usage | None  # None: it had no turn.
    bottom: float
    top: float


class CostBar(NamedTuple):
    """The bar of an hour or a day."""

    interval: Interval
    name: str
    left: float
    width: float
    segments: list[Segment]


@dataclass(frozen=True)
class CostPlot:
    """What each hour or day of a period cost."""

    unit: Unit
    total: Usage
    unpriced_turns: int
    bars: list[CostBar]  # Only of the intervals that have turns.
    x: Axis
    y: Axis


@dataclass(frozen=True)
class TimelinePlot:
    """The steps of a day or an hour, from the first to the last, in their workers' lanes."""

    runs: list[StepRun]
    left_out: int  # The number of earlier runs that are over the limit.
    lanes: dict[str, list[StepRun]]
    x: Axis


def cost_plot(activity: Activity, unit: Unit) -> CostPlot:
    """Return the plot of what was spent, with bars that are stacked by the kind of turn."""
    intervals = by_interval(activity.turns, activity.since, activity.until, unit)
    y = dollar_axis(max(each.usage.cost_usd or 0 for each in intervals) or 1)
    x = Axis(0, len(intervals))
    name_pattern = "%a %d %b %H:%M" if unit == "hour" else "%a %d %b"
    bars = []
    for number, interval in enumerate(intervals):
        if interval.turns:
            name = local_time(interval.start).strftime(name_pattern)
            segments = _segments(interval, y)
            bars.append(CostBar(interval, name, x.place(number), x.place(1), segments))
    # The latest interval has a label, and so has every few before it.
    labelled = range(len(intervals) - 1, -1, -math.ceil(len(intervals) / MAX_TICKS))
    pattern = "%H:%M" if unit == "hour" else "%d %b"
    x = x.with_ticks({n + 0.5: local_time(intervals[n].start).strftime(pattern) for n in labelled})
    return CostPlot(unit, total_usage(activity.turns), count_unpriced(activity.turns), bars, x, y)


def timeline_plot(runs: list[StepRun], start: float, end: float) -> TimelinePlot | None:
    """Return the plot of the steps that ran between two times, or None if none did."""
    within = [run for run in runs if run.end >= start and run.start < end]
    if not (shown := within[-MAX_RUNS:]):
        return None
    x = clock_axis(max(start, shown[0].start), min(end, max(run.end for run in shown)))
    return TimelinePlot(shown, len(within) - len(shown), lanes(shown), x)


def curve(shape: list[float]) -> str:
    """Return the outline of a distribution as points in a square of 100, with its peak on top."""
    peak = max(shape)
    points = (
        f"{100 * (number + 0.5) / len(shape):.1f},{100 - 100 * share / peak:.1f}"
        for number, share in enumerate(shape)
    )
    return " ".join(("0,100", *points, "100,100"))


def _segments(interval: Interval, y: Axis) -> list[Segment]:
    """Return the parts of an interval's bar, from the bottom up, one for each kind."""
    spent: dict[Kind, Usage] = defaultdict(Usage)
    for _, (source, name), usage in interval.turns:
        kind = kind_of(name) if source == "step" else "other"
        spent[kind if kind in COST_KINDS else "other"] += usage
    segments = []
    below = 0.0
    for kind in COST_KINDS:
        own = spent.get(kind)
        above = below + ((own and own.cost_usd) or 0)
        segments.append(Segment(kind, own, y.place(below), y.place(above)))
        below = above
    return segments

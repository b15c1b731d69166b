"""Finds what each turn spent, and when, and sorts that by the hour or the day."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import Literal, NamedTuple

from bandit_py.core import events as e
from bandit_py.core.time_and_money import Key
from bandit_py.core.usage import Usage

Unit = Literal["hour", "day"]


class SpentTurn(NamedTuple):
    """The usage of one turn, which counts at the time when the turn ended."""

    time: float
    key: Key
    usage: Usage


@dataclass(frozen=True)
class Interval:
    """An hour or a day, with the turns that ended in it."""

    start: float
    end: float
    turns: list[SpentTurn] = field(default_factory=list)

    @property
    def usage(self) -> Usage:
        """Return what its turns spent."""
        return total_usage(self.turns)


def spent_turns(events: Iterable[e.Event]) -> list[SpentTurn]:
    """Return each turn of a step or an errand that one of the events ends."""
    turns = []
    for event in events:
        if isinstance(event, e.TurnEnded) and event.turn:
            turns.append(SpentTurn(event.time, ("step", event.step), event.turn.usage))
        elif isinstance(event, e.ErrandEnded) and event.turn:
            turns.append(SpentTurn(event.time, ("errand", event.errand), event.turn.usage))
    return turns


def total_usage(turns: Iterable[SpentTurn]) -> Usage:
    """Return what the turns spent together."""
    return sum((turn.usage for turn in turns), Usage())


def count_unpriced(turns: Iterable[SpentTurn]) -> int:
    """Return how many of the turns have no known cost."""
    return sum(turn.usage.cost_usd is None for turn in turns)


def by_interval(
    turns: Iterable[SpentTurn], since: float, until: float, unit: Unit
) -> list[Interval]:
    """Return the local hours or days that cover the period. Each turn is in exactly one."""
    edges = [_local_start(since, unit)]
    while edges[-1] <= until:
        # A day on which the clocks change has 23 or 25 hours.
        edges.append(edges[-1] + 3600 if unit == "hour" else _local_start(edges[-1], "day", 1))
    intervals = [Interval(start, end) for start, end in pairwise(edges)]
    for turn in turns:
        # A turn from a clock that was ahead counts in the last interval.
        intervals[bisect_right(edges, turn.time, 1, len(intervals)) - 1].turns.append(turn)
    return intervals


def _local_start(seconds: float, unit: Unit, days_later: int = 0) -> float:
    """Return when the local hour or day of a Unix time began, or a later day begins."""
    local = datetime.fromtimestamp(seconds)  # noqa: DTZ006
    if unit == "hour":
        return local.replace(minute=0, second=0, microsecond=0).timestamp()
    return datetime.combine(local.date() + timedelta(days_later), time()).timestamp()

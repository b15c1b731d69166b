"""What a step spent its time on, besides its own work."""

from typing import Literal

from bandit_py.core.record import Record

ActivityKind = Literal["check", "setup", "probes", "lock"]


class TimeSpent(Record):
    """The seconds that one step spent on one activity, less those of activities within it."""

    kind: ActivityKind
    name: str  # What the report calls it.
    seconds: float

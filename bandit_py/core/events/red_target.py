"""What a `red-target` source has seen on its target."""

from bandit_py.core.events.base import Event
from bandit_py.core.record import Record

# Stands for every test of a red check that names none.
WHOLE_CHECK = "the whole check"


class Breakage(Record):
    """The failures on a target that one card was added for, as far as they are still red."""

    key: str  # Of the card's trigger.
    tests: dict[str, tuple[str, ...]]  # By the name of their check.


class TargetTested(Event):
    """A `red-target` source has the results of the project's checks on a target's `tip`.

    With a `problem`, some of them say nothing about the code, so it looks again later.
    """

    type: str = "target.tested"
    source: str
    branch: str
    tip: str
    digest: str  # Of the settings that it ran under.
    breakages: tuple[Breakage, ...] = ()
    problem: str | None = None
    settled_tip: str | None = None  # The latest that had no problem.

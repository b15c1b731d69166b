"""The governor's events."""

from bandit_py.core.events.base import Event
from bandit_py.core.governor.arms import TurnOutcome


class GovernorSeeded(Event):
    """The governor was given an eval's results. Each try is an arm, an outcome and a cost."""

    type: str = "governor.seeded"
    run: str
    tries: tuple[tuple[str, TurnOutcome, float | None], ...]

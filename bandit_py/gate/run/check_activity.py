"""Words the run of a check as an activity, for those who wait for it."""

from contextlib import AbstractContextManager

from bandit_py.core.describe.sides import SIDES
from bandit_py.core.events.results import Side
from bandit_py.gate.run.check import Check
from bandit_py.system.activity import doing


def running_check(check: Check, side: Side) -> AbstractContextManager[None]:
    """Mark a block as a run of the check. Nothing is said of a hidden check but that it is one."""
    where = SIDES[side]
    if check.owner == "hidden":
        return doing("check", "hidden checks", f"a hidden check {where}")
    if check.owner == "project":
        return doing("check", f"check {check.label}", f"check {check.label} {where}")
    # The command is whole, since the log would not know a key that was cut short.
    return doing("check", "cards' own checks", f"{check.name} {where}: {check.command}")

"""Brings a line of the log, which any release may have written, to today's form.

Every line passes through `upgrade` before it is validated, and the file itself is never rewritten.
A renamed field or setting gets its step here. The patterns quote what earlier releases wrote, so
they stay as they are when a message is reworded.
"""

import re
from collections.abc import Callable
from typing import Any, get_args

from bandit_py.core.events.cards import HoldCode

Fields = dict[str, Any]

_CLOSED_PULL_REQUEST = r"Its pull request (?P<subject>\S+) was closed unmerged\. The work stays "
_UNCODED_HOLDS: dict[HoldCode, str] = {
    "plan_approval": r"Its plan waits for your word\.$",
    "landing_approval": r"It is green, and waits for your word\.$",
    "lever_frozen": r"Its lever is frozen: ",
    "pull_request_open": r"Its pull request waits to be merged: (?P<subject>\S+)$",
    "pull_request_closed": _CLOSED_PULL_REQUEST,
    "pull_request_unwatched": r"http\S+ cannot be watched: (?P<subject>.*)",
    "pull_request_return_limit": r"http\S+ came back \d+ times; now (?P<subject>.*)\.$",
}


def upgrade(event_type: str, fields: Fields) -> None:
    """Change the fields of one logged event, in place, to those that this release would write."""
    if step := _STEPS.get(event_type):
        step(fields)


def _upgrade_hold(hold: Fields) -> None:
    """Drop a code that only a later release knows, or supply one that an earlier one left out."""
    if "code" in hold:
        if hold["code"] not in get_args(HoldCode):
            del hold["code"]
        return
    for code, pattern in _UNCODED_HOLDS.items():
        if match := re.match(pattern, str(hold.get("reason"))):
            hold.update(code=code, **match.groupdict())
            return


def _upgrade_failed_step(failed: Fields) -> None:
    """Supply the closed pull request that an earlier release named only in the fault's message."""
    match failed:
        case {"fault": {"kind": "card", "message": str(message)}}:
            if match := re.match(_CLOSED_PULL_REQUEST, message):
                failed["fault"].setdefault("closed_pull_request", match["subject"])


_STEPS: dict[str, Callable[[Fields], None]] = {
    "card.held": _upgrade_hold,
    "step.failed": _upgrade_failed_step,
}

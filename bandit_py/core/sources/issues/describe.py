"""Describes the events of the `issues` source."""

from bandit_py.core import events as e
from bandit_py.core.describe.amounts import format_clock


def describe_issue_event(event: e.IssueSkipped | e.IssueTold | e.IssuesPostponed) -> str:
    """Return one line on the event."""
    match event:
        case e.IssueSkipped():
            advice = "To start work, someone with write permission must label it again."
            return f"{event.url}: {event.reason} {advice}"
        case e.IssueTold(is_gone=True):
            return "its issue was deleted or moved, so nothing is told there"
        case e.IssueTold():
            return "its news was told on its issue"
    until = format_clock(event.time + event.seconds)
    return f"GitHub's rate limit is reached, so issues wait until {until}"

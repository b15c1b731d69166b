"""What the `issues` source must remember about GitHub's issues."""

from bandit_py.core.events.base import CardEvent, Event


class IssueSkipped(Event):
    """The `labelling` of the issue at `url` starts no work. Only a later one can."""

    type: str = "issue.skipped"
    source: str
    number: int
    url: str
    labelling: str
    reason: str


class IssueTold(CardEvent):
    """The card's event whose `seq` is `about` was told on its issue, unless that `is_gone`."""

    type: str = "issue.told"
    about: int
    is_gone: bool = False


class IssuesPostponed(Event):
    """GitHub's rate limit was reached, so it is not asked about issues for `seconds`."""

    type: str = "issues.postponed"
    seconds: float

"""What GitHub's GraphQL API says of an issue, its labelling and its comments."""

import re
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import Field

from bandit_py.core.pull_requests.github_records import GitHubRecord, IssuePage, Text

T = TypeVar("T")


class PageInfo(GitHubRecord):
    has_next_page: bool = False
    end_cursor: str | None = None


class Page(GitHubRecord, Generic[T]):
    """One page of a list."""

    nodes: tuple[T, ...]
    page_info: PageInfo = Field(default_factory=PageInfo)

    @property
    def next_cursor(self) -> str | None:
        """Return where the next page begins, or None if this is the last."""
        return self.page_info.end_cursor if self.page_info.has_next_page else None


class Actor(GitHubRecord):
    """A person, or an app. An app may have the same login as a person."""

    kind: str
    login: str

    @property
    def person(self) -> str | None:
        """Return the login if it is a person's."""
        is_person = self.kind == "User" and re.fullmatch(r"\w[\w-]*", self.login, re.ASCII)
        return self.login if is_person else None


class Label(GitHubRecord):
    name: str

    def is_named(self, name: str) -> bool:
        """Tell whether it has this name. GitHub ignores the case of letters."""
        return self.name.casefold() == name.casefold()


class Change(GitHubRecord):
    """A labelling of the issue or, with no `label`, a change of its title."""

    id: str = ""
    created_at: datetime
    actor: Actor | None = None  # None: the account was deleted.
    label: Label | None = None


class Comment(GitHubRecord):
    author: Actor | None = None
    body: Text
    created_at: datetime
    last_edited_at: datetime | None = None
    is_minimized: bool = False


class LabelledIssue(IssuePage):
    """An issue with its latest changes, and some or all of its comments."""

    number: int
    state: str
    last_edited_at: datetime | None  # Of its text.
    labels: Page[Label]
    timeline_items: Page[Change]
    comments: Page[Comment]

    def labelling(self, label: str) -> Change | None:
        """Return the latest time that it was given the label, if GitHub lists one."""
        changes = reversed(self.timeline_items.nodes)
        return next((each for each in changes if each.label and each.label.is_named(label)), None)

    def labelling_id(self, label: str) -> str:
        """Return what tells that labelling from any other, or "" if none is listed."""
        labelling = self.labelling(label)
        return labelling.id if labelling else ""

    def is_changed_since(self, moment: datetime) -> bool:
        """Tell whether its text or title has changed. Times are in whole seconds, so ties count."""
        times = [change.created_at for change in self.timeline_items.nodes if not change.label]
        return any(time and time >= moment for time in (*times, self.last_edited_at))

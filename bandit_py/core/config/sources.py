"""The `sources` of `config.json`, from which cards come by themselves."""

from typing import Annotated, Literal

from pydantic import Field

from bandit_py.core.cards.spec import AttemptCount, NonEmptyText
from bandit_py.core.record import Form

MAX_SOURCES = 100


class SourceOptions(Form):
    """What every source has."""

    daily_limit: int = Field(5, ge=1, le=1000)
    """The most cards that it adds in 24 hours."""
    onto: NonEmptyText | None = None
    """The target of its cards; by default the repository's main branch."""
    review: bool = False
    """Its cards wait for approval."""
    once: bool = False
    """Its cards' checks do not stay in force after they land."""
    attempts: AttemptCount | None = None
    """For its cards, in place of `attempts`."""


class ScheduleSource(SourceOptions):
    """Adds a card at set times."""

    kind: Literal["schedule"]
    cron: NonEmptyText
    """Five fields, in local time."""
    title: NonEmptyText
    """The card's title, which also names the source."""
    body: str = ""
    """The card's text."""
    accept: tuple[NonEmptyText, ...] = ()
    """The card's criteria."""
    checks: tuple[NonEmptyText, ...] = ()
    """The card's checks."""

    @property
    def name(self) -> str:
        """Return what the log and messages call the source."""
        return f"schedule '{self.title}'"


class IssuesSource(SourceOptions):
    """Adds a card for each GitHub issue that someone with write permission labels."""

    kind: Literal["issues"]
    label: NonEmptyText = "factory"
    """The label."""
    comment: bool = False
    """Tell the card's question, pull request or landing on the issue."""
    poll_seconds: float = Field(300, gt=0)
    """The time between two looks."""

    @property
    def name(self) -> str:
        """Return what the log and messages call the source."""
        return f"issues labelled '{self.label}'"


class RedTargetSource(SourceOptions):
    """Adds a card when the project's checks are red on the target."""

    kind: Literal["red-target"]

    @property
    def name(self) -> str:
        """Return what the log and messages call the source."""
        return f"red-target '{self.onto}'" if self.onto else "red-target"


Source = Annotated[ScheduleSource | IssuesSource | RedTargetSource, Field(discriminator="kind")]

"""The `sources` of `config.json`, from which cards come by themselves."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from bandit_py.core.cards.spec import AttemptCount, NonEmptyText, Title
from bandit_py.core.config.cron import checked_cron
from bandit_py.core.errors import suggest
from bandit_py.core.record import Form

MAX_SOURCES = 100
KINDS = ("schedule", "issues", "red-target")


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
    cron: Annotated[NonEmptyText, AfterValidator(checked_cron)]
    """Five fields, in local time."""
    title: Title
    """The card's title, which also names the source."""
    body: str = ""
    """The card's text."""
    accept: tuple[NonEmptyText, ...] = ()
    """The card's criteria."""
    checks: tuple[NonEmptyText, ...] = ()
    """The card's checks."""
    once: bool = True
    """As for every source, but on by default, since the same checks come with each card."""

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


def _with_known_kind(entry: object) -> object:
    """Return a source's entry. Raise ValueError unless it is an object with a known `kind`."""
    if isinstance(entry, SourceOptions):
        return entry
    if not isinstance(entry, dict):
        raise ValueError(f'must be an object such as {{"kind": "red-target"}}, not {entry!r:.80}')
    if "kind" not in entry:
        raise ValueError(f"needs the key 'kind', in lower case, with one of: {', '.join(KINDS)}")
    if (kind := entry["kind"]) not in KINDS:
        raise ValueError(f"there is no kind {kind!r:.80}. {suggest(str(kind), KINDS)}")
    return entry


Source = Annotated[
    ScheduleSource | IssuesSource | RedTargetSource,
    Field(discriminator="kind"),
    BeforeValidator(_with_known_kind),
]

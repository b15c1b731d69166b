"""A card as its author wrote it."""

from collections.abc import Callable
from contextlib import suppress
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, ValidationError, WrapValidator, model_validator

from bandit_py.core.record import Form, Record
from bandit_py.core.text import one_line

MAX_TITLE_CHARACTERS = 1_000
MAX_CARD_CHARACTERS = 1_000_000
MAX_REPEAT = 1_000
MAX_OUTPUTS = 20
MAX_ATTEMPTS = 5


def _text(value: str) -> str:
    """Return the text trimmed, with plain line ends. Raise ValueError on a NUL character."""
    if "\0" in value:
        raise ValueError("holds a NUL character")
    return value.replace("\r\n", "\n").strip()


def _filled(value: str) -> str:
    """Return the text trimmed. Raise ValueError if it is empty."""
    if not _text(value):
        raise ValueError("is empty")
    return _text(value)


def _title(value: str) -> str:
    """Return a title on one line. Raise ValueError if it is empty or too long."""
    title = " ".join(_filled(value).split())
    if len(title) > MAX_TITLE_CHARACTERS:
        raise ValueError(f"is over {MAX_TITLE_CHARACTERS:,} characters; the rest belongs in --body")
    return title


def _output(value: str) -> str:
    """Return an output's path without `./`. Raise ValueError unless it is a project's file."""
    parts = value.removeprefix("./").split("/")
    if {"", ".", "..", ".git", ".bandit"}.intersection(map(str.lower, parts)) or "\n" in value:
        raise ValueError(f"'{value}' is not a file's path within the project, such as report.md")
    return "/".join(parts)


def _attempt_count(value: object, validate: Callable[[object], object]) -> object:
    """Return a number of attempts or `auto`. Raise one ValueError, where a union would give two."""
    if not isinstance(value, bool):
        with suppress(ValidationError):
            return validate(value.strip().lower() if isinstance(value, str) else value)
    typed = one_line(ascii(value), 80)
    raise ValueError(f'must be a number from 1 to {MAX_ATTEMPTS} or "auto", not {typed}')


# Any constraint makes pydantic refuse a lone surrogate here, before the log would.
_Unicode = Annotated[str, Field(min_length=0)]
NonEmptyText = Annotated[_Unicode, AfterValidator(_filled)]
Title = Annotated[_Unicode, AfterValidator(_title)]
Output = Annotated[NonEmptyText, AfterValidator(_output)]
AttemptCount = Annotated[
    Annotated[int, Field(ge=1, le=MAX_ATTEMPTS)] | Literal["auto"], WrapValidator(_attempt_count)
]


class GivenFile(Record):
    """A file that comes with a card, although git does not have it yet."""

    path: str
    blob: str
    executable: bool = False
    origin: str | None = None  # For a hidden file: where the user keeps it.


class PhaseOrigin(Record):
    """The phase that a card was made from, as it was last imported."""

    source: str
    number: int
    title: str
    wording: str  # A hash.
    after: tuple[int, ...] = ()
    context: str | None = None  # Blob: what the document says before its phases.
    approved: bool = True


class Issue(Record):
    """The GitHub issue that a card came from.

    Anybody may have written it, so it is kept apart from the card's own text.
    """

    number: int
    url: str
    title: str
    text: str
    id: str | None = None  # GitHub's, which outlasts a renaming of the repository.

    @property
    def closing_line(self) -> str:
        """Return the line that closes it. The number alone could mean another repository's."""
        return f"Closes {self.url}"


class Trigger(Record):
    """What made a source add a card. It is logged with the card, so it can fire only once."""

    kind: str  # Of the source.
    source: str  # Its name.
    key: str  # The same at every look, such as an issue's URL.
    text: str  # Where the card came from, for people.


class Spec(Form):
    """What a card asks for: its text, its criteria, its checks and its options."""

    title: Title
    body: Annotated[_Unicode, AfterValidator(_text)] = ""
    accept: tuple[NonEmptyText, ...] = ()
    checks: tuple[NonEmptyText, ...] = ()
    model_checks: tuple[NonEmptyText, ...] = ()  # No person has approved them, so they never prove.
    repeat: int = Field(1, ge=1, le=MAX_REPEAT)
    onto: NonEmptyText
    given: tuple[GivenFile, ...] = ()
    allow: tuple[NonEmptyText, ...] = ()
    reports: tuple[NonEmptyText, ...] = ()
    after: tuple[int, ...] = ()
    priority: int = Field(0, ge=-1000, le=1000)
    review: bool = False
    reviewers: bool = False
    examine: bool = False
    once: bool = False  # Its checks do not stay in force after it lands.
    attempts: AttemptCount | None = None  # None: as the config says.
    serf: str | None = None  # Who does it, if not the actor.
    lever: str | None = None
    to: str | None = None  # The child factory that does it.
    from_parent: str | None = None  # The bond, and the card's number there.
    outputs: tuple[Output, ...] = Field((), max_length=MAX_OUTPUTS)  # Of a document card.
    origin: PhaseOrigin | None = None
    issue: Issue | None = None
    trigger: Trigger | None = None
    scaffolds: bool = False  # It is the first card of an empty project.
    reverts: str | None = None  # A commit.
    reverts_card: int | None = None
    holdouts: tuple[str, ...] = ()  # Blobs, so that no command is in the log or the card's folder.
    holdout_files: tuple[GivenFile, ...] = ()

    def for_child(self, from_parent: str) -> "Spec":
        """Return the spec as a child factory gets it, without the parent's prerequisites."""
        return self.model_copy(update={"to": None, "after": (), "from_parent": from_parent})

    def with_after(self, after: tuple[int, ...]) -> "Spec":
        """Return a copy that waits for these cards. It is not validated."""
        return self.model_copy(update={"after": after})

    def with_holdouts(self, holdouts: tuple[str, ...], files: tuple[GivenFile, ...]) -> "Spec":
        """Return a copy with these hidden checks and their files. It is not validated."""
        return self.model_copy(update={"holdouts": holdouts, "holdout_files": files})

    @model_validator(mode="after")
    def _refuse_huge(self) -> Self:
        """Raise ValueError if the body, criteria and checks together are over the size limit."""
        size = len(self.body) + sum(map(len, (*self.accept, *self.checks, *self.model_checks)))
        if size > MAX_CARD_CHARACTERS:
            raise ValueError(f"has {size:,} characters, over the limit of {MAX_CARD_CHARACTERS:,}")
        return self

    @model_validator(mode="after")
    def _refuse_attempts_without_tests(self) -> Self:
        """Raise ValueError if a document card or a revert asks for more than one attempt."""
        if self.attempts not in (None, 1) and (self.outputs or self.reverts):
            kind = "a document card" if self.outputs else "a revert"
            raise ValueError(
                f"{kind} gets one attempt, since no test could choose among several. "
                "Leave `attempts` out."
            )
        return self

    @property
    def mends_target(self) -> bool:
        """Tell whether a source added the card because the project's checks are red."""
        return self.trigger is not None and self.trigger.kind == "red-target"

    @property
    def may_mend_project(self) -> bool:
        """Tell whether cards that meet a broken project may need this one, so it waits for none."""
        return self.mends_target or bool(self.reverts)

    @property
    def marked_title(self) -> str:
        """Return the title for a prompt, marked as untrusted if it is an issue's title.

        A model must not take a stranger's words for the user's.
        """
        if self.issue and self.issue.title == self.title:
            return f"Issue #{self.issue.number}, with the untrusted title {self.title!r}"
        return self.title

    @property
    def is_scheduled(self) -> bool:
        """Tell whether a schedule added the card, which may then well find nothing to do."""
        return self.trigger is not None and self.trigger.kind == "schedule"

    def amended(self, **changes: Any) -> "Spec":
        """Return the spec with a person's changes. New checks also drop those of a model."""
        dropped = {"model_checks": ()} if "checks" in changes else {}
        return self.changed("The card", **changes, **dropped)

    def changed(self, source: str, **changes: Any) -> "Spec":
        """Return a validated copy with these fields changed. An error names `source`."""
        return Spec.read({**dict(self), **changes}, source)

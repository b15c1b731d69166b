"""How planning deals with a person, and what it tells its caller."""

from dataclasses import dataclass, field
from typing import Literal

from bandit_py.core.config.settings import Seat

Approver = Literal["person", "yes"]


@dataclass(frozen=True)
class Decision:
    """A person's approval of a document, question about it, or request for a change.

    With no `document` named, it applies to the one that is being worked on.
    """

    kind: Literal["approve", "ask", "change"]
    text: str = ""
    document: str | None = None


class Person:
    """The user, as planning sees them. This base class is an absent user, who answers nothing.

    The command line and the MCP server override what they can do.
    """

    def show_progress(self, news: str) -> None:
        """Show the person a line about progress."""

    def answer(self, question: str, why: str, assumption: str) -> str | None:
        """Return the person's answer to `question`, or None to leave it open."""
        return None

    def decide(self, files: dict[str, str]) -> Decision | None:
        """Show the person a document's files, and return their decision, or None to pause."""
        return None


@dataclass(frozen=True)
class PlanningOptions:
    """How one run of a planning command deals with the person, and which agent it uses."""

    person: Person = field(default_factory=Person)
    yes: bool = False  # Take every assumption, and approve each document unread.
    decision: Decision | None = None  # Given before the run, so it applies to earlier text only.
    size: str | None = None
    seat: Seat = field(default_factory=Seat)
    one_card: bool | None = None  # In place of a spec and a plan. None: no flag says.
    keeps_small: bool = False  # A new request becomes one card if the planner finds it small.


@dataclass(frozen=True)
class DocumentStatus:
    """Whether a document exists, is up to date and is approved."""

    name: str
    path: str
    state: Literal["absent", "present", "stale"]
    changed: tuple[str, ...] = ()  # The inputs that make it stale.
    approved: Approver | None = None


@dataclass(frozen=True)
class Waiting:
    """What a pipeline needs from a person before it can go on."""

    needs: Literal["answers", "approval"]
    path: str  # The file to answer in, or to read.
    questions: tuple[str, ...] = ()


@dataclass(frozen=True)
class PipelineProgress:
    """The result of a planning command: each document's status, and the cards that it made."""

    folder: str
    documents: tuple[DocumentStatus, ...]
    waiting: Waiting | None = None
    answer: str | None = None  # To the question that was put about a document.
    cards: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

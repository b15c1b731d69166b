"""How planning deals with a person, and what it tells its caller."""

from dataclasses import dataclass, field
from typing import Literal

from bandit_py.core.config.settings import Seat

By = Literal["person", "yes"]


@dataclass(frozen=True)
class Decision:
    """What a person says of a document. With none named, it is the one whose turn it is."""

    kind: Literal["approve", "ask", "change"]
    text: str = ""
    document: str | None = None


class Person:
    """Nobody is there, so all that needs a person waits. A face overrides what it can do."""

    def hear(self, news: str) -> None:
        pass

    def answer(self, question: str, why: str, assumption: str) -> str | None:
        """None leaves it open."""
        return None

    def decide(self, files: dict[str, str]) -> Decision | None:
        """None pauses."""
        return None


@dataclass(frozen=True)
class Options:
    person: Person = field(default_factory=Person)
    yes: bool = False
    word: Decision | None = None  # Said before the run, so only of what was written before it.
    size: str | None = None
    seat: Seat = field(default_factory=Seat)


@dataclass(frozen=True)
class DocumentStatus:
    name: str
    path: str
    state: Literal["absent", "present", "stale"]
    changed: tuple[str, ...] = ()  # The inputs that make it stale.
    approved: By | None = None


@dataclass(frozen=True)
class Waiting:
    needs: Literal["answers", "approval"]
    path: str  # The file to answer in, or to read.
    questions: tuple[str, ...] = ()


@dataclass(frozen=True)
class PipelineProgress:
    folder: str
    documents: tuple[DocumentStatus, ...]
    waiting: Waiting | None = None
    answer: str | None = None  # To the question that was put about a document.
    cards: tuple[int, ...] = ()
    notes: tuple[str, ...] = ()

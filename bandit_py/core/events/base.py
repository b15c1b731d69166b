"""What all events share."""

from datetime import datetime
from typing import Literal

from bandit_py.core.config.settings import Seat
from bandit_py.core.record import Record
from bandit_py.core.usage import Usage

FORMAT_VERSION = 1

StepName = Literal[
    "examine", "vet", "plan", "consult", "work", "gate", "triage", "grade", "route",
    "stack", "recheck", "land", "fetch", "revert",
]  # fmt: skip
BoardColumn = Literal["backlog", "in-progress", "review", "done"]
# What a consult is about: the plan, rounds that failed alike, the last round, or a user's message.
Occasion = Literal["plan", "wall", "last", "word"]


class Event(Record):
    """One line of the log. The store fills in `seq` and `ts` as it appends."""

    v: int = FORMAT_VERSION
    seq: int = 0
    ts: str = ""
    type: str

    @property
    def time(self) -> float:
        """Return when the event was logged, in seconds since the epoch."""
        return datetime.fromisoformat(self.ts).timestamp()


class CardEvent(Event):
    """An event about the card with this number."""

    card: int


class Turn(Record):
    """The record of one call of an agent, finished or not.

    `prompt`, `transcript` and `reply` name blobs.
    """

    role: str
    seat: Seat
    round: int
    usage: Usage
    model: str | None = None
    prompt: str | None = None
    transcript: str | None = None
    reply: str | None = None
    artifacts: dict[str, str] | None = None  # Blobs, by file name.
    occasion: Occasion | None = None
    chair: int = 0  # Which of two reviewers.

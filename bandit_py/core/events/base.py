"""What all events share."""

from datetime import datetime
from typing import Literal, Self

from bandit_py.core.config.settings import Seat
from bandit_py.core.record import Record
from bandit_py.core.usage import Usage

FORMAT_VERSION = 1

StepName = Literal[
    "examine", "vet", "plan", "consult", "work", "strengthen", "gate", "triage", "grade", "route",
    "compare", "settle", "adopt", "stack", "recheck", "land", "fetch", "revert",
]  # fmt: skip
# The steps in which the actor edits the card's work. Only `work` is a round.
WORK_STEPS: tuple[StepName, ...] = ("work", "strengthen")
BoardColumn = Literal["backlog", "in-progress", "review", "done"]
# What a consult is about: the plan, rounds that failed alike, the last round, or a user's message.
# Grading has an occasion only when it is about a change to what tests expect.
Occasion = Literal["plan", "wall", "last", "word", "test_change"]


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

    def as_draft_for(self, card: int) -> Self:
        """Return a copy for card number `card`, without its seq and time."""
        return self.model_copy(update={"card": card, "seq": 0, "ts": ""})


class Turn(Record):
    """The record of one call of an agent, finished or not.

    `prompt`, `transcript` and `reply` name blobs.
    """

    role: str
    seat: Seat
    round: int
    usage: Usage
    model: str | None = None
    substitute: str | None = None  # The model that a host ran in place of the seat's.
    prompt: str | None = None
    transcript: str | None = None
    reply: str | None = None
    artifacts: dict[str, str] | None = None  # Blobs, by file name.
    occasion: Occasion | None = None
    chair: int = 0  # Which of two reviewers.
    refused_hosts: tuple[str, ...] | None = None  # Those that `sandbox_network` kept from it.

    @property
    def credited_seat(self) -> Seat:
        """Return the seat that really took the turn: with the host's substitute, if one ran."""
        return self.seat.model_copy(update={"model": self.substitute or self.seat.model})

    def placed_at(self, round_number: int, occasion: Occasion | None, chair: int) -> "Turn":
        """Return a copy that says where in the card's dialogue the turn was taken."""
        return self.model_copy(update={"round": round_number, "occasion": occasion, "chair": chair})

    def with_artifacts(self, artifacts: dict[str, str] | None) -> "Turn":
        """Return a copy with the blobs of the files that the agent left, by file name."""
        return self.model_copy(update={"artifacts": artifacts})

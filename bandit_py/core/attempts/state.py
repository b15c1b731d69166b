"""A card's attempts. They run one after another; `Card.attempt` is the present one."""

from dataclasses import dataclass, field
from typing import Literal

from bandit_py.core import events as e
from bandit_py.core.cards.card_parts import Attempt, Counters, Dialogue

GREEN_OUTCOMES: tuple[e.AttemptOutcome, ...] = ("passed", "held")

Stage = Literal[
    "working",  # An attempt is under way, and more may follow.
    "comparing",  # All have ended, and none is chosen yet.
    "chosen",  # One is chosen, and is about to become the card's work.
    "borrowing",  # It has tests of the others, which stay only if the gate finds them useful.
    "settled",  # The card goes on like any other.
]


@dataclass(frozen=True)
class EndedAttempt:
    """An attempt that was set aside, with all that it takes to go on with it."""

    number: int
    outcome: e.AttemptOutcome
    reason: str | None
    seq: int  # Of the event that set it aside.
    attempt: Attempt
    dialogue: Dialogue
    counters: Counters
    unread: tuple[e.MessageSent, ...]
    is_outdated: bool = False  # The card was edited since, and asks for other work.

    @property
    def is_candidate(self) -> bool:
        """Tell whether the factory may choose it: it is green and graded, for the card as it is."""
        return self.outcome in GREEN_OUTCOMES and not self.is_outdated


@dataclass(slots=True)
class Attempts:
    """A card's attempts. With only one, nothing is ever set aside."""

    number: int = 1  # Of `Card.attempt`.
    stage: Stage = "working"
    ended: dict[int, EndedAttempt] = field(default_factory=dict)  # Replaced, and never changed.
    branch_tip: str | None = None  # Where the card's branch was seen when the last one ended.
    comparison: e.AttemptsCompared | None = None
    choice: e.AttemptChosen | None = None
    borrowed: tuple[str, ...] = ()  # The tests of other attempts that the chosen one has taken.
    may_borrow: bool = True  # False once borrowed tests have been dropped again.

    @property
    def candidates(self) -> list[EndedAttempt]:
        """Return the ended attempts among which the factory may choose."""
        return [each for each in self.ended.values() if each.is_candidate]

    @property
    def runs(self) -> tuple[e.CrossRun, ...]:
        """Return how each attempt's tests did on each other's code, once they are compared."""
        return self.comparison.runs if self.comparison else ()

    @property
    def changed_lines(self) -> dict[int, int]:
        """Return the size of each attempt outside its tests, once they are compared."""
        return self.comparison.changed_lines if self.comparison else {}

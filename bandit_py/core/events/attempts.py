"""The events of a card that gets several attempts, of which one lands."""

from typing import Literal

from bandit_py.core.events.base import CardEvent
from bandit_py.core.events.results import Failure, Work
from bandit_py.core.events.steps import StepEnded
from bandit_py.core.record import Record

AttemptOutcome = Literal[
    "passed",  # It is green, and its grading passed it.
    "held",  # It is green, but could land only with a person's approval.
    "failed",
    "stopped",  # The card's budget or a person ended it early.
]


class CrossRun(Record):
    """How the new tests of one attempt did on the code of another."""

    tests_of: int
    code_of: int
    passed: tuple[str, ...] = ()
    failed: tuple[Failure, ...] = ()
    # They fail only for a name or a wording that is private to their attempt, which says nothing.
    unusable: tuple[str, ...] = ()
    why_not_run: str | None = None  # A sentence.


class AttemptEnded(CardEvent):
    """An attempt was set aside. Attempt `next` starts, or with None the attempts are compared."""

    type: str = "attempt.ended"
    number: int
    outcome: AttemptOutcome
    reason: str | None = None  # Why it did not pass, for people.
    next: int | None = None


class AttemptsCompared(StepEnded):
    """Each green attempt's new tests ran on the code of the others."""

    type: str = "attempts.compared"
    runs: tuple[CrossRun, ...]
    changed_lines: dict[int, int]  # Outside its tests, by attempt.
    test_diffs: dict[int, str]  # The blob of what it did to the tests, by attempt.


class AttemptChosen(CardEvent):
    """The card goes on with this attempt. With `needs_round`, the actor has more to do first."""

    type: str = "attempt.chosen"
    number: int
    by: Literal["factory", "grader", "person"]
    reason: str  # A sentence, for people.
    needs_round: bool = False


class AttemptAdopted(StepEnded):
    """The chosen attempt became the card's work, with the `borrowed` tests of other attempts."""

    type: str = "attempt.adopted"
    number: int
    adopted: Work | None = None  # It is not named `work`, which would count for the attempt before.
    borrowed: tuple[str, ...] = ()

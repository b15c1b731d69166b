"""The parts of a card's state. Each holds fields that start afresh at the same moment."""

from dataclasses import dataclass, field

from bandit_py.core import events as e
from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.events.results import ExamTest, GateResult, Stack, Work


@dataclass(slots=True)
class Dialogue:
    """Where the card's dialogue stands. It starts afresh with each event that moves it on."""

    last_event: e.CardEvent
    turns: list[e.TurnFinished] = field(default_factory=list)  # Of one step, up to `last_event`.
    has_note: bool = False  # The thread has the factory's note on `last_event`.
    skill_call: e.SkillCalled | None = None  # It has no answer yet.


@dataclass(slots=True)
class RunningStep:
    """What has happened to the step that runs. It starts afresh when the step ends."""

    is_wanted: bool = True  # False once a person's action has made its result useless.
    progress: e.TurnProgressed | None = None
    relayed: e.StepRelayed | None = None
    delivered: frozenset[int] = frozenset()  # The `seq` of each message that the turn took.


@dataclass(frozen=True)
class Grading:
    """The turns that graded the card's work, and the gate's result that they were shown."""

    gate: GateResult
    turns: tuple[e.TurnFinished, ...]


@dataclass(frozen=True)
class Approval:
    """The work that a person approved, and the edits and broken checks that needed them."""

    work: Work
    edits: tuple[str, ...]
    breaks: tuple[BrokenCheck, ...]
    is_whole: bool = True  # False once they have asked for more: the rest is then not approved.


@dataclass(slots=True)
class Attempt:
    """The card's work, and what is known of it. It starts afresh when a done card is retried."""

    work: Work | None = None
    # The latest round's turn. Its `said` includes the lines of a `strengthen` turn after it.
    work_turn: e.TurnFinished | None = None
    gate: GateResult | None = None  # Of `work` as it stands.
    grading: Grading | None = None  # The latest since `work_turn`. See `Card.grading`.
    is_approved: bool = False  # A person approved `work` as it stands, or the same change.
    approval: Approval | None = None  # The latest, perhaps of an earlier version of `work`.
    kept_test_change: str | None = None  # The actor's reason for test edits that were accepted.
    test_review: Grading | None = None  # The reviewers' latest turns on those edits alone.
    exam: tuple[ExamTest, ...] | None = None
    specialist: e.CardRequeued | e.SpecialistCalled | None = None

    def unjudged(self) -> "Attempt":
        """Return a copy without what the gate, the graders and a person found of the work."""
        return Attempt(self.work, self.work_turn, exam=self.exam, specialist=self.specialist)


@dataclass(slots=True)
class Landing:
    """The card's place in the landing queue. It starts afresh whenever the card is moved."""

    stack: Stack | None = None
    recheck: GateResult | None = None  # Of `stack`.
    obstacle: str | None = None  # Why the target could not be moved.
    deferral: e.LandingDeferred | None = None  # It waits for the user's git operation to end.


@dataclass(slots=True)
class Delivery:
    """Where the finished work went. It starts afresh when a done card is retried."""

    commit: str | None = None
    stays: bool = False  # It is done, on its own branch.
    pull_request: e.PullRequestPushed | None = None
    merge: e.PullRequestMerged | None = None


@dataclass(slots=True)
class Counters:
    """What the card has used of its limits. They start afresh when a person retries it."""

    tries: int = 0  # Rounds of work since the card was last sent to the backlog.
    came_back: tuple[e.CardReturned, ...] = ()  # Each time that the landing queue sent it back.
    misses: int = 0  # Times that its target moved while it landed.
    requeues: int = 0  # Times that the master sent it to the backlog.
    has_asked_about_repeats: bool = False  # The critic was asked why its rounds fail alike.
    has_strengthened: bool = False  # The actor has had its one turn to answer concerns.
    failures: tuple[e.StepFailed, ...] = ()  # Since the last step that gave its result.

    @property
    def returns(self) -> int:
        """Return how often the card came back for a cause other than another card's landing."""
        return sum(not each.is_free for each in self.came_back)

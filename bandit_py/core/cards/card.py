"""A card's state, which is computed from the card's own events and from nothing else."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from bandit_py.core import events as e
from bandit_py.core.attempts.state import Attempts
from bandit_py.core.cards.card_parts import (
    Attempt,
    Counters,
    Delivery,
    Dialogue,
    Grading,
    Landing,
    RunningStep,
)
from bandit_py.core.cards.spec import Spec
from bandit_py.core.events.base import WORK_STEPS
from bandit_py.core.events.results import Evidence
from bandit_py.core.schedule.backoff import Backoff
from bandit_py.core.usage import Usage

Column = Literal["backlog", "in-progress", "review", "done", "cancelled"]
BOARD_COLUMNS: tuple[Column, ...] = ("backlog", "in-progress", "review", "done")
OPEN_COLUMNS: tuple[Column, ...] = ("backlog", "in-progress", "review")
GRADERS = ("grader", "reviewer")

E = TypeVar("E", bound=e.CardEvent)


@dataclass(slots=True)
class Card:
    """A card as its events leave it. Fields that start afresh together are one part."""

    id: int
    spec: Spec
    branch: str
    events: list[e.CardEvent]
    dialogue: Dialogue
    # The dialogue that broke off so that a role could read a person's message.
    interrupted_dialogue: Dialogue | None = None
    column: Column = "backlog"
    hold: e.CardHeld | None = None
    unread: list[e.MessageSent] = field(default_factory=list)

    step: e.StepStarted | None = None
    running: RunningStep = field(default_factory=RunningStep)
    attempt: Attempt = field(default_factory=Attempt)
    landing: Landing = field(default_factory=Landing)
    delivery: Delivery = field(default_factory=Delivery)
    counters: Counters = field(default_factory=Counters)
    backoff: Backoff | None = None  # After faults of the project or the network that it met.

    # The rest lasts for the card's whole life.
    rounds: int = 0
    gates: int = 0  # Of all its attempts, since each gate is one more chance for luck.
    attempts: Attempts = field(default_factory=Attempts)
    turns: list[e.Turn] = field(default_factory=list)
    charged: Usage = field(default_factory=Usage)  # What budgets count: see `charge`.
    discarded_results: tuple[int, ...] = ()  # The `seq` of the end of each unwanted step.
    # For each commit that it landed on its target, the commit that has the change there. That is
    # another one after a rebase or a squash, and None once the change is lost.
    holders: dict[str, str | None] = field(default_factory=dict)
    mirror: e.CardMirrored | None = None  # How it stands in the child factory that does it.

    @property
    def is_active(self) -> bool:
        """Tell whether the daemon may move the card: it is in the backlog or in progress."""
        return self.column in ("backlog", "in-progress")

    @property
    def is_landing(self) -> bool:
        """Tell whether its `land` step runs, when it is too late to stop or change the card."""
        return self.step is not None and self.step.step == "land"

    @property
    def lost_commits(self) -> list[str]:
        """Return the commits that it landed whose changes are not on its target any more."""
        return [commit for commit, holder in self.holders.items() if holder is None]

    @property
    def is_lost(self) -> bool:
        """Tell whether it is done, but its target lacks a change that it landed."""
        return self.column == "done" and bool(self.lost_commits)

    @property
    def actor(self) -> str:
        """Return the role that does the work: a specialist, the card's serf, or `actor`."""
        if self.attempt.specialist:
            return "specialist"
        return self.spec.serf or "actor"

    @property
    def evidence(self) -> Evidence | None:
        """Return how strongly the latest gate, here or in a child factory, proves the work."""
        source = self.attempt.gate or self.mirror
        return source.evidence if source else None

    @property
    def grading(self) -> Grading | None:
        """Return the grading of its work as it stands, or None if that has not been graded."""
        grading = self.attempt.grading
        gate = self.attempt.gate
        if grading and gate and grading.gate.commit == gate.commit:
            return grading
        return None

    @property
    def test_change(self) -> str | None:
        """Return the actor's reason for changing tests: its latest turn's, or one that stands."""
        turn = self.attempt.work_turn
        return (turn and turn.said.test_change) or self.attempt.kept_test_change

    @property
    def outputs(self) -> dict[str, str]:
        """Return the blobs of its latest documents, by their paths within the card's folder."""
        gate = self.attempt.gate
        if not (gate and gate.outputs):
            return {}
        return {output_path(path, blob): blob for path, blob in gate.outputs.items()}

    @property
    def settled_usage(self) -> Usage:
        """Return what its ended turns have spent, with those in a child factory."""
        in_child = self.mirror.usage if self.mirror else Usage()
        return sum((turn.usage for turn in self.turns), in_child)

    @property
    def usage(self) -> Usage:
        """Return all that it has spent, with what a running turn has reported so far."""
        if self.running.progress:
            return self.settled_usage + self.running.progress.usage
        return self.settled_usage

    @property
    def is_plain_revert(self) -> bool:
        """Tell whether it is a revert that git does alone, with no actor brought in since."""
        if not self.spec.reverts:
            return False
        if self.attempt.work_turn or self.history(e.PullRequestReturned):
            return False
        return not any(retry.note for retry in self.history(e.CardRetried))

    @property
    def live_branch(self) -> str | None:
        """Return its branch if that holds its work: None before any work, and once merged."""
        is_merged = self.column == "done" and not self.delivery.stays
        if is_merged or not self.attempt.work:
            return None
        return self.branch

    def charge(self, turn: e.Turn) -> Usage:
        """Return the usage that budgets count for the turn that is ending.

        That is its last progress report if the final count lacks the cost or has fewer tokens,
        since a turn that broke off has still spent what it reported on the way.
        """
        progress = self.running.progress
        if progress and _reports_less(turn, progress):
            return progress.usage
        return turn.usage

    def move_to(self, column: Column) -> None:
        """Put the card in a column. That ends its hold and its landing, and voids a running step.

        Only the code that applies events may call it.
        """
        self.column = column
        self.hold = None
        self.backoff = None
        self.landing = Landing()
        self.running.is_wanted = False

    def snapshot(self) -> "Card":
        """Return a copy for another thread, which later events do not change."""
        return replace(
            self,
            events=list(self.events),
            turns=list(self.turns),
            dialogue=replace(self.dialogue),
            running=replace(self.running),
            attempt=replace(self.attempt),
            attempts=replace(self.attempts),
            landing=replace(self.landing),
            delivery=replace(self.delivery),
            counters=replace(self.counters),
        )

    def history(self, kind: type[E]) -> list[E]:
        """Return the card's events of one class, oldest first."""
        return [event for event in self.events if isinstance(event, kind)]


def output_path(path: str, blob: str) -> str:
    """Return where one version of an output document lies within the card's folder."""
    return f"outputs/{blob[:12]}/{path}"


def _reports_less(turn: e.Turn, progress: e.TurnProgressed) -> bool:
    """Tell whether a turn's final usage lacks a cost or tokens that its progress had reported."""
    is_unpriced = turn.usage.cost_usd is None and progress.usage.cost_usd is not None
    return is_unpriced or turn.usage.tokens < progress.usage.tokens


def step_reads_message(step: e.StepStarted, message: e.MessageSent) -> bool:
    """Tell whether this is the step in which the message's addressee can act on it."""
    if message.role in GRADERS:
        return step.step == "grade"
    if step.step in WORK_STEPS:
        return message.role in ("actor", step.role)
    return step.step == "consult" and message.role == step.role


def is_same_task(one: Spec, other: Spec) -> bool:
    """Tell whether two specs ask for the same work, whatever their priority, order and review."""
    handling = {"priority", "after", "review", "once", "attempts"}
    return all(value == getattr(other, name) for name, value in one if name not in handling)

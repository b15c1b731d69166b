"""The events of a card's steps: their start, their progress and their end."""

from typing import Literal, Self

from bandit_py.core.cards.replies import Reply
from bandit_py.core.config.settings import Seat
from bandit_py.core.events.activities import TimeSpent
from bandit_py.core.events.base import CardEvent, Occasion, StepName, Turn
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.lasting import LastingProof
from bandit_py.core.events.results import ExamTest, GateResult, Stack, UnlandedWork, Work
from bandit_py.core.governor.arms import Draw
from bandit_py.core.record import Record
from bandit_py.core.usage import Usage


class Batch(Record):
    """Cards in the landing queue that are checked on one commit, and land in one move."""

    cards: tuple[int, ...]  # In the order of their stacks.
    heads: tuple[str, ...]  # The work of each, as its own gate saw it.
    parent: str  # Of the first card's stack.
    commit: str  # The last card's stack.

    def head_before(self, card: int) -> str | None:
        """Return the work of the card ahead of this one, or None for the first."""
        place = self.cards.index(card)
        return self.heads[place - 1] if place else None


class StepEvent(CardEvent):
    """An event about the one run of a step that `token` names."""

    step: StepName
    token: str

    def with_token(self, token: str) -> Self:
        """Return a copy that belongs to the run which `token` names."""
        return self.model_copy(update={"token": token})


class StepStarted(StepEvent):
    """A step is about to begin. Its processes carry `token`."""

    type: str = "step.started"
    round: int
    role: str | None = None
    seat: Seat | None = None
    occasion: Occasion | None = None
    chair: int = 0  # Which of two reviewers.
    draw: Draw | None = None  # If the governor chose the seat.
    on: str | None = None  # For `stack`: the stack of the card ahead in the queue.
    batch: Batch | None = None  # For `recheck` and `land`, unless the card goes alone.
    queue: str | None = None  # The kind of remote worker that it goes to.
    built_on: tuple[UnlandedWork, ...] = ()  # The earlier cards' work, if it is worked ahead.
    catches_up: bool = False  # For `gate`: the card's work is first moved onto `built_on`.

    def with_queue(self, queue: str | None) -> "StepStarted":
        """Return a copy that goes to this kind of remote worker, or to none."""
        return self.model_copy(update={"queue": queue})


class StepRelayed(StepEvent):
    """A remote worker took the step, or the step `waits` for one."""

    type: str = "step.relayed"
    worker: str | None = None
    waits: str | None = None


class TurnProgressed(StepEvent):
    """A running step reported what it has spent so far, and what it does or did last."""

    type: str = "turn.progressed"
    usage: Usage
    action: str
    about_setup: bool = False  # `setup` has just begun or ended.


class PermissionAnswered(StepEvent):
    """The agent asked for permission to do something, and the step's policy answered."""

    type: str = "permission.answered"
    action: str
    allowed: bool


class MessageDelivered(StepEvent):
    """The running turn took the message with this `seq`."""

    type: str = "message.delivered"
    message: int


class StepEnded(StepEvent):
    """The last event of a step."""

    time_spent: tuple[TimeSpent, ...] | None = None  # On checks, `setup`, probes and locks.

    def with_time_spent(self, parts: tuple[TimeSpent, ...]) -> Self:
        """Return a copy that says where the step's time went."""
        return self.model_copy(update={"time_spent": parts or None})

    def with_work(self, work: Work) -> Self:
        """Return a copy with this work in place of its own. Only for an event that has `work`."""
        return self.model_copy(update={"work": work})


class TurnFinished(StepEnded):
    """A role answered. After `work` or `strengthen`, `work` is the snapshot of what it left."""

    type: str = "turn.finished"
    turn: Turn
    said: Reply
    work: Work | None = None

    def updated_by(self, later: Reply) -> "TurnFinished":
        """Return a copy that also says the lines of a later reply."""
        return self.model_copy(update={"said": self.said.updated_by(later)})


class SkillCalled(StepEnded):
    """A role broke off to call a skill. It costs no round. `version` is the blob that lists it."""

    type: str = "skill.called"
    turn: Turn
    name: str
    version: str | None = None
    problem: str | None = None  # Why its folder could not be read.
    work: Work | None = None


class GateFinished(StepEnded):
    """The checks ran: on the card's work (`gate`) or on its stack (`recheck`)."""

    type: str = "gate.finished"
    result: GateResult
    work: Work | None = None
    settings: str | None = None  # The blob of those that it ran under.
    batch: Batch | None = None  # If they ran on the last stack of a batch.


class ExamSet(StepEnded):
    """The examiner's tests that fail on the base were kept. The others were dropped."""

    type: str = "exam.set"
    tests: tuple[ExamTest, ...]
    dropped: int


class RevertMade(StepEnded):
    """A landed commit was reverted in `work`, which has yet to pass the gate."""

    type: str = "revert.made"
    work: Work


class WorkRevised(StepEnded):
    """The step ended early, since the card's work changed. `revised` takes its place."""

    type: str = "work.revised"
    revised: Work  # It is not named `work`, so that an overtaken step changes nothing.
    # New commits on its branch; the same, in conflict; git lost the work; the turn met a full disk.
    reason: Literal["commits", "conflict", "gone", "disk"]
    follows_earlier_work: bool = False  # The new commits are those of the cards before it.
    lock_files: tuple[str, ...] = ()  # They are the target's, and tools resolved these conflicts.


class CardStacked(StepEnded):
    """The card became one commit on top of its target, or of the card ahead of it."""

    type: str = "card.stacked"
    stack: Stack


class CardLanded(StepEnded):
    """The card is done. With no `commit`, there was nothing to change."""

    type: str = "card.landed"
    commit: str | None = None
    stays: bool = False  # On the card's own branch.
    left_behind: str | None = None  # The card's branch, if it holds a commit that did not land.
    lasting: LastingProof | None = None  # If its checks guard later cards.
    batch: Batch | None = None  # If the commit that was checked is the last of a batch.


class PullRequestPushed(StepEnded):
    """The pull request holds `commit`, which was made of the work at `head`."""

    type: str = "pull.pushed"
    url: str
    branch: str
    commit: str
    head: str


class LandingMissed(StepEnded):
    """The target did not move: it had moved on, or `obstacle` was in the way."""

    type: str = "landing.missed"
    obstacle: str | None = None
    files: tuple[str, ...] = ()  # Some of the user's uncommitted files that are the obstacle.


class LandingDeferred(StepEnded):
    """The target did not move, because the user is in the middle of a git `operation` on it."""

    type: str = "landing.deferred"
    operation: str


class StepFailed(StepEnded):
    """The step failed through no flaw in the work. It costs no round. `work` keeps any edits."""

    type: str = "step.failed"
    fault: Fault
    turn: Turn | None = None
    work: Work | None = None
    conflicting_work: tuple[UnlandedWork, ...] = ()  # The card cannot be worked ahead on this.

    def with_fault(self, fault: Fault) -> "StepFailed":
        """Return a copy that failed with another fault."""
        return self.model_copy(update={"fault": fault})


TurnEnded = TurnFinished | SkillCalled | StepFailed  # The ends that can hold a turn.

"""A card's state: the fold of its own events, and of nothing else."""

from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from bandit_py.core import events as e
from bandit_py.core.cards.card_parts import (
    Attempt,
    Counters,
    Delivery,
    Dialogue,
    Landing,
    RunningStep,
)
from bandit_py.core.cards.spec import Spec
from bandit_py.core.events.results import Evidence
from bandit_py.core.schedule.backoff import Backoff
from bandit_py.core.usage import Usage

Column = Literal["backlog", "in-progress", "review", "done", "cancelled"]
BOARD: tuple[Column, ...] = ("backlog", "in-progress", "review", "done")
OPEN: tuple[Column, ...] = ("backlog", "in-progress", "review")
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
    interrupted_dialogue: Dialogue | None = (
        None  # It broke off so that a role could read a message.
    )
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
    turns: list[e.Turn] = field(default_factory=list)
    charged: Usage = field(default_factory=Usage)  # What budgets count: see `charge`.
    discarded_results: tuple[int, ...] = ()  # The `seq` of the end of each unwanted step.
    # For each commit that it landed on its target, the commit that has the change there. That is
    # another one after a rebase or a squash, and None once the change is lost.
    holders: dict[str, str | None] = field(default_factory=dict)
    mirror: e.CardMirrored | None = None  # How it stands in the child factory that does it.

    @property
    def is_active(self) -> bool:
        return self.column in ("backlog", "in-progress")

    @property
    def is_landing(self) -> bool:
        """Its branch may be moving, so it is too late to stop or change it."""
        return self.step is not None and self.step.step == "land"

    @property
    def lost_commits(self) -> list[str]:
        return [commit for commit, holder in self.holders.items() if holder is None]

    @property
    def is_lost(self) -> bool:
        """Tell whether it is done, but its target lacks a change that it landed."""
        return self.column == "done" and bool(self.lost_commits)

    @property
    def actor(self) -> str:
        return "specialist" if self.attempt.specialist else self.spec.serf or "actor"

    @property
    def evidence(self) -> Evidence | None:
        source = self.attempt.gate or self.mirror
        return source.evidence if source else None

    @property
    def outputs(self) -> dict[str, str]:
        """The latest documents, as blobs by their paths within the card's folder."""
        kept = (self.attempt.gate and self.attempt.gate.outputs) or {}
        return {output_place(path, blob): blob for path, blob in kept.items()}

    @property
    def settled_usage(self) -> Usage:
        return sum(
            (turn.usage for turn in self.turns), self.mirror.usage if self.mirror else Usage()
        )

    @property
    def usage(self) -> Usage:
        return (
            self.settled_usage + self.running.progress.usage
            if self.running.progress
            else self.settled_usage
        )

    @property
    def is_plain_revert(self) -> bool:
        """Git does the work, unless a person has since brought in an actor."""
        is_by_git = bool(self.spec.reverts) and not (
            self.attempt.work_turn or self.history(e.PullRequestReturned)
        )
        return is_by_git and not any(retry.note for retry in self.history(e.CardRetried))

    @property
    def live_branch(self) -> str | None:
        return (
            self.branch
            if self.attempt.work and (self.column != "done" or self.delivery.stays)
            else None
        )

    def charge(self, turn: e.Turn) -> Usage:
        """A turn of unknown cost has still spent what it reported on the way."""
        return (
            self.running.progress.usage
            if self.running.progress and _is_less(turn, self.running.progress)
            else turn.usage
        )

    def snapshot(self) -> "Card":
        """Return a copy for another thread, which later events do not change."""
        return replace(
            self,
            events=list(self.events),
            turns=list(self.turns),
            dialogue=replace(self.dialogue),
            running=replace(self.running),
            attempt=replace(self.attempt),
            landing=replace(self.landing),
            delivery=replace(self.delivery),
            counters=replace(self.counters),
        )

    def history(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]


def output_place(path: str, blob: str) -> str:
    return f"outputs/{blob[:12]}/{path}"


def _is_less(turn: e.Turn, progress: e.TurnProgressed) -> bool:
    is_unpriced = turn.usage.cost_usd is None and progress.usage.cost_usd is not None
    return is_unpriced or turn.usage.tokens < progress.usage.tokens


def is_reader(step: e.StepStarted, message: e.MessageSent) -> bool:
    """Whether this is the step in which the role can act on the message."""
    if message.role in GRADERS:
        return step.step == "grade"
    if step.step == "work":
        return message.role in ("actor", step.role)
    return step.step == "consult" and message.role == step.role


def is_same_task(one: Spec, other: Spec) -> bool:
    handling = {name: getattr(other, name) for name in ("priority", "after", "review")}
    return one.model_copy(update=handling) == other

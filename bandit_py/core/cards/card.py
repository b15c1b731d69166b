"""A card's state: the fold of its own events, and of nothing else."""

from dataclasses import dataclass, field
from typing import Literal, TypeVar

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec
from bandit_py.core.events.results import Evidence, ExamTest, GateResult, Stack, Work
from bandit_py.core.events.usage import Usage
from bandit_py.core.schedule.backoff import Backoff

Column = Literal["backlog", "in-progress", "review", "done", "cancelled"]
BOARD: tuple[Column, ...] = ("backlog", "in-progress", "review", "done")
OPEN: tuple[Column, ...] = ("backlog", "in-progress", "review")
GRADERS = ("grader", "reviewer")

E = TypeVar("E", bound=e.CardEvent)


@dataclass(slots=True)
class Card:
    id: int
    spec: Spec
    branch: str
    last: e.CardEvent  # The event that the dialogue goes on from.
    events: list[e.CardEvent]
    column: Column = "backlog"
    hold: e.CardHeld | None = None
    talk: list[e.TurnFinished] = field(default_factory=list)  # Of one step, up to `last`.
    is_noted: bool = False  # The thread has the factory's note on `last`.
    exam: tuple[ExamTest, ...] | None = None
    specialist: e.CardRequeued | e.SpecialistCalled | None = None
    call: e.SkillCalled | None = None  # It has no answer yet.
    unread: list[e.MessageSent] = field(default_factory=list)
    delivered: set[int] = field(default_factory=set)  # The messages that the running turn took.
    # Where the dialogue stood when it broke off to hear a message: `last` and `talk`.
    aside: tuple[e.CardEvent, list[e.TurnFinished]] | None = None

    step: e.StepStarted | None = None
    step_wanted: bool = True  # False once a person's action has overtaken the running step.
    overtaken: tuple[int, ...] = ()  # The `seq` of each such step's end.
    progress: e.TurnProgressed | None = None
    relayed: e.StepRelayed | None = None
    turns: list[e.Turn] = field(default_factory=list)
    charged: Usage = field(default_factory=Usage)  # What budgets count: see `charge`.

    work: Work | None = None
    worked: e.TurnFinished | None = None  # The turn that left `work`.
    gate: GateResult | None = None  # Of `work` as it stands.
    approved: bool = False  # Likewise.
    stack: Stack | None = None
    recheck: GateResult | None = None  # Of `stack`.
    obstacle: str | None = None
    deferral: e.LandingDeferred | None = None  # It waits for the user's git operation to end.
    commit: str | None = None
    # For each commit that it landed on its target, the commit that has the change there. That is
    # another one after a rebase or a squash, and None once the change is lost.
    holders: dict[str, str | None] = field(default_factory=dict)
    stays: bool = False  # It is done, on its own branch.
    pull: e.PullRequestPushed | None = None
    merge: e.PullRequestMerged | None = None
    mirror: e.CardMirrored | None = None

    rounds: int = 0
    # The counters below start again when a person retries.
    tries: int = 0
    returns: int = 0
    misses: int = 0
    requeues: int = 0
    has_met_wall: bool = False
    failures: list[e.StepFailed] = field(default_factory=list)  # Since the last good step.
    trouble: Backoff | None = None  # The project's, as this card met it.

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
        return "specialist" if self.specialist else self.spec.serf or "actor"

    @property
    def evidence(self) -> Evidence | None:
        source = self.gate or self.mirror
        return source.evidence if source else None

    @property
    def outputs(self) -> dict[str, str]:
        """The latest documents, as blobs by their paths within the card's folder."""
        kept = (self.gate and self.gate.outputs) or {}
        return {output_place(path, blob): blob for path, blob in kept.items()}

    @property
    def settled_usage(self) -> Usage:
        return sum(
            (turn.usage for turn in self.turns), self.mirror.usage if self.mirror else Usage()
        )

    @property
    def usage(self) -> Usage:
        return self.settled_usage + self.progress.usage if self.progress else self.settled_usage

    @property
    def is_plain_revert(self) -> bool:
        """Git does the work, unless a person has since brought in an actor."""
        is_by_git = bool(self.spec.reverts) and not (
            self.worked or self.history(e.PullRequestReturned)
        )
        return is_by_git and not any(retry.note for retry in self.history(e.CardRetried))

    @property
    def live_branch(self) -> str | None:
        return self.branch if self.work and (self.column != "done" or self.stays) else None

    def charge(self, turn: e.Turn) -> Usage:
        """A turn of unknown cost has still spent what it reported on the way."""
        return (
            self.progress.usage if self.progress and _is_less(turn, self.progress) else turn.usage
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

"""A card's state: the fold of its own events, and of nothing else."""

from dataclasses import dataclass, field
from typing import Literal, TypeVar

from bandit_py.core import events as e
from bandit_py.core.results import Evidence, ExamTest, GateResult, Stack, Work
from bandit_py.core.spec import Spec
from bandit_py.core.trouble import Trouble, worsen
from bandit_py.core.usage import Usage

Column = Literal["backlog", "in-progress", "review", "done", "cancelled"]
BOARD: tuple[Column, ...] = ("backlog", "in-progress", "review", "done")
OPEN: tuple[Column, ...] = ("backlog", "in-progress", "review")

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
    commit: str | None = None
    stays: bool = False  # It is done, on its own branch.
    pull: e.PullPushed | None = None
    merge: e.PullMerged | None = None
    mirror: e.CardMirrored | None = None

    rounds: int = 0
    # The counters below start again when a person retries.
    tries: int = 0
    returns: int = 0
    misses: int = 0
    requeues: int = 0
    has_met_wall: bool = False
    failures: list[e.StepFailed] = field(default_factory=list)  # Since the last good step.
    trouble: Trouble | None = None  # The project's, as this card met it.

    @property
    def is_active(self) -> bool:
        return self.column in ("backlog", "in-progress")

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
        is_by_git = bool(self.spec.reverts) and not (self.worked or self.history(e.PullReturned))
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


def new_card(event: e.CardCreated) -> Card:
    return Card(event.card, event.spec, event.branch, last=event, events=[event])


def fold_card(card: Card, event: e.CardEvent) -> None:
    match event:
        case e.TurnProgressed():
            card.progress = event
            return
        case e.StepRelayed():
            card.relayed = event
            return
        case e.StepStarted():
            card.step, card.step_wanted, card.column = event, True, "in-progress"
        case e.StepEnded():
            _end_step(card, event)
        case e.CardEdited():
            _edit(card, event)
        case e.CardRetried():
            _retry(card, event)
        case e.CardApproved():
            _move(card, "in-progress")
            card.last, card.approved, card.failures = event, bool(event.head), []
            if (
                event.head and card.work and card.work.head != event.head
            ):  # The person committed on its branch.
                card.work, card.gate = card.work.model_copy(update={"head": event.head}), None
        case e.CardMigrated(column=column):
            card.column = column
            if column == "review":
                reason, command = "It was in review before the migration.", "factory retry"
                card.hold = e.CardHeld(card=card.id, reason=reason, command=f"{command} {card.id}")
        case e.CardMirrored():
            _move(card, event.column)
            card.mirror, card.commit, card.rounds = event, event.commit, event.rounds
            card.last, card.unread = event, card.unread if event.has_unread else []
        case e.CardCancelled():
            _move(card, "cancelled")
        case e.CardHeld():
            _move(card, "review")
            card.hold = event
        case e.CardReturned():
            _move(card, "in-progress")
            # The work was right when it was done, so its round is given back.
            card.last, card.returns, card.tries = event, card.returns + 1, card.tries - 1
        case e.PullReturned():
            _move(card, "in-progress")
            card.last, card.approved, card.tries = event, False, 0
        case e.PullMerged():
            _move(card, "in-progress")
            card.merge, card.failures = event, []
        case e.CardRequeued():
            _move(card, "backlog")
            card.last, card.requeues, card.tries = event, card.requeues + 1, 0
            card.specialist = event if event.route == "specialist" else card.specialist
        case e.SpecialistCalled():
            card.last = card.specialist = event
        case e.ExamStruck():
            _move(card, "in-progress")
            card.exam = tuple(test for test in card.exam or () if test.path not in event.paths)
            card.last = event
        case e.SkillAnswered():
            _move(card, "in-progress")
            card.call = None
        case e.Note():
            card.is_noted = True
        case e.MessageSent():
            _take_message(card, event)
        case e.MessageDelivered():
            card.delivered.add(event.message)
    if card.last is event:
        _follow_talk(card, event)
    card.events.append(event)


def _follow_talk(card: Card, event: e.CardEvent) -> None:
    card.is_noted, card.call = False, None
    if isinstance(event, e.TurnFinished):
        card.talk = [*(turn for turn in card.talk if _topic(turn) == _topic(event)), event]
        card.has_met_wall |= event.turn.occasion == "wall"
        is_settled = event.turn.role == "critic" and event.said.decision == "proceed"
        if card.aside and event.turn.occasion == "word" and is_settled and not event.said.summon:
            card.last, card.talk = card.aside
    else:
        card.talk = []


def _topic(event: e.TurnFinished) -> tuple[str, str | None]:
    return event.step, event.turn.occasion


def _take_message(card: Card, message: e.MessageSent) -> None:
    if card.column != "done":
        card.unread = [*card.unread, message]
        card.stack = card.recheck = None
        if card.step and (
            card.step.step in ("stack", "recheck") or (message.now and card.step.role)
        ):
            card.step_wanted = False


def is_reader(step: e.StepStarted, message: e.MessageSent) -> bool:
    """Whether this is the step in which the role can act on the message."""
    if message.role in ("grader", "reviewer"):
        return step.step == "grade"
    if step.step == "work":
        return message.role in ("actor", step.role)
    return step.step == "consult" and message.role == step.role


def _read_messages(card: Card, started: e.StepStarted) -> None:
    seen = (m for m in card.unread if m.seq < started.seq or m.seq in card.delivered)
    read = [message for message in seen if is_reader(started, message)]
    card.unread = [message for message in card.unread if message not in read]
    if read and started.step == "grade":
        card.talk = []  # The earlier verdicts were given without it.
    is_aside = isinstance(card.last, e.TurnFinished) and card.last.turn.occasion == "word"
    if started.occasion == "word" and not (is_aside and card.aside):
        card.aside = card.last, card.talk


def _move(card: Card, column: Column) -> None:
    card.column, card.step_wanted = column, False
    card.hold = card.stack = card.recheck = card.obstacle = card.trouble = None


def is_same_task(one: Spec, other: Spec) -> bool:
    handling = {name: getattr(other, name) for name in ("priority", "after", "review")}
    return one.model_copy(update=handling) == other


def _edit(card: Card, event: e.CardEdited) -> None:
    before, card.spec = card.spec, event.spec
    if card.column == "done" or is_same_task(before, card.spec):
        return
    # What was judged was another card.
    card.exam = card.exam if before.accept == card.spec.accept else None
    card.specialist = card.specialist if before.serf == card.spec.serf else None
    card.last, card.gate, card.approved, card.tries = event, None, False, 0
    if card.is_active:
        _move(card, card.column)
    elif card.hold:
        card.hold = card.hold.model_copy(update={"command": f"factory retry {card.id}"})


def _retry(card: Card, event: e.CardRetried) -> None:
    if card.column == "done":
        card.work = card.worked = card.gate = card.commit = card.pull = card.merge = None
        card.stays, card.exam, card.specialist = False, None, None
    if event.note or not (card.hold and card.hold.resumable):
        card.last, card.approved, card.tries = event, False, 0
    _move(card, "backlog")
    card.returns = card.misses = card.requeues = 0
    card.has_met_wall, card.call = False, None
    card.failures = []


def _end_step(card: Card, event: e.StepEnded) -> None:
    if isinstance(event, e.TurnFinished | e.StepFailed | e.SkillCalled) and event.turn:
        card.turns.append(event.turn)
        card.charged += card.charge(event.turn)
    started, card.step, card.progress, card.relayed = card.step, None, None, None
    if (work := getattr(event, "work", None)) and work != card.work:
        card.work, card.gate, card.approved = work, None, card.approved and event.step != "work"
    if isinstance(event, e.PullPushed):
        card.pull = event
    if isinstance(event, e.CardLanded):
        _move(card, "done")
        card.last, card.commit, card.stays, card.failures = event, event.commit, event.stays, []
    elif card.step_wanted and started:
        _take_result(card, started, event)
    else:
        card.overtaken += (event.seq,)
    card.delivered = set()


def _take_result(card: Card, started: e.StepStarted, event: e.StepEnded) -> None:
    if isinstance(event, e.StepFailed):
        if event.fault.kind != "stopped":
            card.failures.append(event)
        if event.fault.kind in ("project", "network"):
            card.trouble = worsen(card.trouble, event.fault, started.time, event.time)
        return
    card.failures, card.trouble = [], None
    if isinstance(event, e.TurnFinished):
        _read_messages(card, started)
    match event:
        case e.TurnFinished(step="work"):
            card.last = card.worked = event
            card.rounds, card.tries = card.rounds + 1, card.tries + 1
            card.gate, card.approved = None, False
        case e.SkillCalled():
            card.call = event
        case e.ExamSet():
            card.last, card.exam = event, event.tests
        case e.GateFinished(step="gate"):
            card.last, card.gate = event, event.result
        case e.TurnFinished() | e.RevertMade():
            card.last = event
        case e.GateFinished(step="recheck"):
            card.recheck = event.result
        case e.CardStacked():
            card.stack, card.recheck = event.stack, None
        case e.PullPushed() if card.stack:
            card.stack = card.stack.model_copy(update={"is_pushed": True})
        case e.LandingMissed():
            card.stack, card.recheck, card.obstacle = None, None, event.obstacle
            card.misses += 1

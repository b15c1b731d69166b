"""Everything that the log can hold. A field that is added later needs a default."""

from datetime import datetime
from typing import Literal

from bandit_py.core.arms import Draw, Outcome
from bandit_py.core.edits import Edit
from bandit_py.core.faults import Fault
from bandit_py.core.measures import Lever, Measure, Move, Proposal, Values
from bandit_py.core.record import Record
from bandit_py.core.replies import Reply
from bandit_py.core.results import Evidence, ExamTest, GateResult, Stack, Work
from bandit_py.core.serf import Serf
from bandit_py.core.settings import RunOptions, Seat, Settings
from bandit_py.core.spec import Spec
from bandit_py.core.usage import Usage

FORMAT_VERSION = 1

StepName = Literal[
    "examine", "vet", "plan", "consult", "work", "gate", "triage", "grade", "route",
    "stack", "recheck", "land", "fetch", "revert",
]  # fmt: skip
BoardColumn = Literal["backlog", "in-progress", "review", "done"]
Occasion = Literal["plan", "wall", "last", "word"]  # What a consult is about.


class Event(Record):
    """The log fills in `seq` and `ts` as it appends."""

    v: int = FORMAT_VERSION
    seq: int = 0
    ts: str = ""
    type: str

    @property
    def time(self) -> float:
        return datetime.fromisoformat(self.ts).timestamp()


class LogRepaired(Event):
    """A torn last line was set aside."""

    type: str = "log.repaired"
    file: str


class SettingsChanged(Event):
    """`config.json` has new content."""

    type: str = "settings.changed"
    settings: Settings
    blob: str
    local_blob: str | None = None


class FileChanged(Event):
    """`plan.md` or a serf's file has a new version. No blob: it was deleted."""

    type: str = "file.changed"
    path: str
    blob: str | None = None
    by: Literal["person", "factory"]
    serf: Serf | None = None  # What a serf.md says.


class DaemonStarted(Event):
    """A daemon took the project. It owns every step until the next one starts."""

    type: str = "daemon.started"
    pid: int
    token: str
    run: RunOptions


class DaemonStopped(Event):
    """The daemon ended in good order."""

    type: str = "daemon.stopped"


class RunPaused(Event):
    """No new step starts. A restart ends the factory's own pause, but not a person's."""

    type: str = "run.paused"
    reason: str
    by: Literal["person", "factory"]


class RunResumed(Event):
    """A person ended the pause."""

    type: str = "run.resumed"


class GuidanceGiven(Event):
    """What a person told a role, for every card until it is withdrawn."""

    type: str = "guidance.given"
    role: str
    text: str


class GuidanceWithdrawn(Event):
    """A person withdrew the guidance that was given at this `seq`."""

    type: str = "guidance.withdrawn"
    guidance: int


class ProjectMigrated(Event):
    """An earlier tool's folder was read. `history` is the blob of its events about no card."""

    type: str = "project.migrated"
    history: str


class ChildSpawned(Event):
    """A factory in another repository became this one's child. Both logs hold `bond`."""

    type: str = "child.spawned"
    name: str
    path: str
    bond: str
    mission: str = ""
    budget_usd: float | None = None


class FactoryAdopted(Event):
    """This factory became a child. `lineage` is its ancestors' paths, the parent last."""

    type: str = "factory.adopted"
    name: str
    lineage: tuple[str, ...]
    bond: str
    mission: str = ""
    budget_usd: float | None = None


class ChildReported(Event):
    """What a child has spent and established, and why it cannot work, as of its `child_seq`."""

    type: str = "child.reported"
    name: str
    spent_usd: float = 0
    claims: tuple[str, ...] = ()
    problem: str | None = None
    child_seq: int = 0


class CardEvent(Event):
    card: int


class CardCreated(CardEvent):
    """A new card. `dropped` is the blob of the file that it was made from."""

    type: str = "card.created"
    spec: Spec
    branch: str
    dropped: str | None = None


class CardMigrated(CardEvent):
    """The card came from an earlier tool, in this column. `files` are blobs, by name."""

    type: str = "card.migrated"
    origin: str
    column: BoardColumn
    files: dict[str, str]
    timeline: tuple[str, ...]


class CardMirrored(CardEvent):
    """How the card stands in the child factory that does it, where its number is `twin`."""

    type: str = "card.mirrored"
    twin: int
    column: BoardColumn
    rounds: int = 0
    usage: Usage
    commit: str | None = None
    evidence: Evidence | None = None
    receipt: tuple[str, ...] = ()


class CardEdited(CardEvent):
    """A person changed the card."""

    type: str = "card.edited"
    spec: Spec


class CardRetried(CardEvent):
    """A person sent the card back to the backlog, with fresh rounds."""

    type: str = "card.retried"
    note: str | None = None


class CardApproved(CardEvent):
    """A person accepted the patch at `head`, or else the plan. It is never evidence."""

    type: str = "card.approved"
    head: str | None = None


class CardCancelled(CardEvent):
    """A person took the card off the board."""

    type: str = "card.cancelled"


class CardHeld(CardEvent):
    """The card waits for a person. `resumable`: a plain retry goes on from where it stood."""

    type: str = "card.held"
    reason: str
    command: str
    resumable: bool = False
    escalated: bool = False  # The agents failed at it.
    awaits_pull: bool = False  # News of its pull request moves it on.


class CardReturned(CardEvent):
    """Green work does not fit its target any more, and goes back to the actor."""

    type: str = "card.returned"
    cause: str
    gate: GateResult | None = None


class CardRequeued(CardEvent):
    """The master sent the card back to the backlog, with fresh rounds."""

    type: str = "card.requeued"
    route: Literal["retry", "specialist", "amend"]
    mission: str | None = None


class SpecialistCalled(CardEvent):
    """The critic had a specialist take over the work."""

    type: str = "specialist.called"
    mission: str | None = None


class ExamStruck(CardEvent):
    """A person struck these of the examiner's tests."""

    type: str = "exam.struck"
    paths: tuple[str, ...]


class MessageSent(CardEvent):
    """A person spoke to a role about the card. `now` interrupts the running turn."""

    type: str = "message.sent"
    role: str
    text: str
    now: bool = False


class MessageAnswered(CardEvent):
    """The role's answer in the chat. It decides nothing. `reply` is a blob."""

    type: str = "message.answered"
    role: str
    reply: str


class Note(CardEvent):
    """The factory's word in the thread, on the turn just before it."""

    text: str


class SummonRefused(Note):
    """The critic called for a role that does not exist, or once too often."""

    type: str = "summon.refused"


class VerdictContradicted(Note):
    """The grader passed work that the gate had found red."""

    type: str = "verdict.contradicted"


class StepEvent(CardEvent):
    step: StepName
    token: str


class StepStarted(StepEvent):
    """Recorded before the step begins. Its processes carry `token`."""

    type: str = "step.started"
    round: int
    role: str | None = None
    seat: Seat | None = None
    occasion: Occasion | None = None
    chair: int = 0  # Which of two reviewers.
    draw: Draw | None = None  # If the governor chose the seat.
    on: str | None = None  # For `stack`: the stack of the card ahead in the queue.


class TurnProgressed(StepEvent):
    """What a running turn has spent so far, and what it did last."""

    type: str = "turn.progressed"
    usage: Usage
    action: str


class PermissionAnswered(StepEvent):
    """The agent asked leave to do something, and the step's policy answered."""

    type: str = "permission.answered"
    action: str
    allowed: bool


class MessageDelivered(StepEvent):
    """The running turn took the message with this `seq`."""

    type: str = "message.delivered"
    message: int


class StepEnded(StepEvent):
    pass


class Turn(Record):
    """What any turn leaves, finished or not. `prompt`, `transcript` and `reply` are blobs."""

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
    chair: int = 0


class TurnFinished(StepEnded):
    """A role answered. After `work`, `work` is the snapshot of what it left."""

    type: str = "turn.finished"
    turn: Turn
    said: Reply
    work: Work | None = None


class SkillCalled(StepEnded):
    """A role broke off to call a skill. It costs no round. `version` is the blob that lists it."""

    type: str = "skill.called"
    turn: Turn
    name: str
    version: str | None = None
    problem: str | None = None  # Why its folder could not be read.
    work: Work | None = None


class SkillAnswered(CardEvent):
    """The policy's or a person's answer to the call with this `seq`. No refusal: it is granted."""

    type: str = "skill.answered"
    call: int
    role: str
    name: str
    refusal: str | None = None


class GateFinished(StepEnded):
    """The checks ran: on the card's work (`gate`) or on its stack (`recheck`)."""

    type: str = "gate.finished"
    result: GateResult
    work: Work | None = None
    settings: str | None = None  # The blob of those that it ran under.


class ExamSet(StepEnded):
    """The examiner's tests that fail on the base. The others were dropped."""

    type: str = "exam.set"
    tests: tuple[ExamTest, ...]
    dropped: int


class RevertMade(StepEnded):
    """The inverse of a landed commit, as work for the gate."""

    type: str = "revert.made"
    work: Work


class CardStacked(StepEnded):
    """The card became one commit on top of its target, or of the card ahead of it."""

    type: str = "card.stacked"
    stack: Stack


class CardLanded(StepEnded):
    """The card is done. No commit: there was nothing to change."""

    type: str = "card.landed"
    commit: str | None = None
    stays: bool = False  # On the card's own branch.


class PullPushed(StepEnded):
    """The pull request holds `commit`, which was made of the work at `head`."""

    type: str = "pull.pushed"
    url: str
    branch: str
    commit: str
    head: str


class PullReturned(CardEvent):
    """A review or a red CI run asks for another round. `text` is a blob."""

    type: str = "pull.returned"
    cause: str
    keys: tuple[str, ...]
    text: str


class PullMerged(CardEvent):
    """The pull request was merged. The card is done once `commit` has been fetched."""

    type: str = "pull.merged"
    commit: str


class LandingMissed(StepEnded):
    """The target did not move: it had moved on, or `obstacle` was in the way."""

    type: str = "landing.missed"
    obstacle: str | None = None


class StepFailed(StepEnded):
    """A plumbing failure. It costs no round, and `work` keeps any edits."""

    type: str = "step.failed"
    fault: Fault
    turn: Turn | None = None
    work: Work | None = None


class ErrandStarted(Event):
    """Work that is no card's step, such as a chat. The process `pid` owns it."""

    type: str = "errand.started"
    errand: str
    token: str
    pid: int


class ErrandEnded(Event):
    """An errand is over. `asked` is the blob of what a person said in a chat."""

    type: str = "errand.ended"
    errand: str
    token: str
    turn: Turn | None = None
    fault: Fault | None = None
    asked: str | None = None


class DocumentWritten(Event):
    """A role wrote a planning or context document. `replaced` is the blob of what was there."""

    type: str = "document.written"
    path: str
    blob: str | None = None
    replaced: str | None = None


class DocumentApproved(Event):
    """One version of a document passed: by a person's word, or unread, by `--yes`."""

    type: str = "document.approved"
    path: str
    version: str
    by: Literal["person", "yes"]


class GovernorSeeded(Event):
    """First tries from an eval: each an arm, an outcome and a cost."""

    type: str = "governor.seeded"
    run: str
    tries: tuple[tuple[str, Outcome, float | None], ...]


class GoalEvent(Event):
    """About the measure or the lever of this name."""

    name: str = ""


class MeasureAdded(GoalEvent):
    """A person named an instrument."""

    type: str = "measure.added"
    measure: Measure


class MeasureRemoved(GoalEvent):
    """A person dropped a measure, with its claim."""

    type: str = "measure.removed"


class MeasureRead(GoalEvent):
    """The factory read an instrument, or failed to."""

    type: str = "measure.read"
    values: Values = ()
    problem: str | None = None


class LeverAdded(GoalEvent):
    """A person named a kind of work that may move a measure."""

    type: str = "lever.added"
    lever: Lever


class LeverRemoved(GoalEvent):
    """A person dropped a lever, with its claim."""

    type: str = "lever.removed"


class LeverPulled(GoalEvent):
    """Every measure was read around the landing of a lever's card."""

    type: str = "lever.pulled"
    by_card: int
    moves: dict[str, Move]
    problems: dict[str, str]


class LeverFrozen(GoalEvent):
    """Its measure keeps improving while the independent ones do not. Its cards wait."""

    type: str = "lever.frozen"
    reason: str


class LeverThawed(GoalEvent):
    """A person brought a frozen or dead lever back."""

    type: str = "lever.thawed"


class LeversDrawn(GoalEvent):
    """The Thompson draws that order the waiting lever cards."""

    type: str = "levers.drawn"
    draws: dict[str, float]


class ProposalMade(GoalEvent):
    """What the master suggests, for a person to approve. None: it was taken up."""

    type: str = "proposal.made"
    proposal: Proposal | None = None


class RefinerEvent(Event):
    pass


class RefinerPassed(RefinerEvent):
    """A whole pass, over the log up to `seen`. Its edits that are on trial hold from now."""

    type: str = "refiner.passed"
    seen: int
    edits: tuple[Edit, ...] = ()
    note: str = ""
    failed: bool = False  # There was no answer, or the proposal was dropped.


class RefinerRuled(RefinerEvent):
    """An edit has a new status. `on trial` makes its changes, and `rolled back` undoes them."""

    type: str = "refiner.ruled"
    edit: Edit
    by: Literal["person", "factory"]


class RefinerWritten(RefinerEvent):
    """The serfs' files have caught up with the refiner's events."""

    type: str = "refiner.written"


EVENT_TYPES: dict[str, type[Event]] = {
    kind.model_fields["type"].default: kind
    for kind in list(globals().values())
    if isinstance(kind, type)
    and issubclass(kind, Event)
    and not kind.model_fields["type"].is_required()
}

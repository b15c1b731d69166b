"""What people and rules do to a card, between its steps."""

from typing import Literal

from bandit_py.core.cards.spec import Spec
from bandit_py.core.events.base import BoardColumn, CardEvent
from bandit_py.core.events.results import Evidence, GateResult, Work
from bandit_py.core.usage import Usage

# Why a card is held. A hold from an earlier release has a code only if `upgrade` supplies it,
# so add a pattern there before a rule reads one of the second group.
HoldCode = Literal[
    "plan_approval",  # The plan waits for the approval that the settings ask for.
    "landing_approval",  # Work that passed waits for the approval that a person asked to give.
    "lever_frozen",  # The card's lever is frozen.
    "pull_request_open",  # It waits to be merged. The subject is its URL.
    "pull_request_closed",  # It was closed without a merge. The subject is its URL.
    "pull_request_unwatched",  # `gh` cannot look at it. The subject is what `gh` lacks.
    "pull_request_return_limit",  # It came back too often. The subject is the latest objection.
    "question",  # The actor waits for an answer. The subject is its question.
    "no_change",  # The actor says that nothing needs doing.
    # These are only recorded.
    "skill_approval",  # A call of a skill waits for a person's answer.
    "actor_blocked",  # The actor said that it cannot go on.
    "step_failed",  # A step lacks something that only this card needs.
    "agent_crashed",  # The agent did not finish several turns in a row.
    "plan_rejected",  # The critic did not accept the plan.
    "objection",  # The critic did not overrule a person's objection.
    "red_check",  # A check is red, and another round would not help.
    "own_files",  # The work changes files under `.bandit/`.
    "guarded_files",  # The work needs its edits to guarded files.
    "lasting_checks",  # The work breaks checks of earlier cards, and means to.
    "unproven",  # No check was red before the work.
    "unclear_verdict",  # The grader or the reviewers did not clearly pass it.
    "examiner_tests",  # Only the examiner's tests are red.
    "rounds_spent",  # The agents have run out of rounds.
    "landing_blocked",  # Something keeps the target from moving.
    "returned_too_often",  # The landing queue sent it back too often.
    "budget_spent",  # The card's budget is used up.
    "moved_by_person",  # A person moved its folder to review.
    "migrated",  # It came from an earlier tool's review column.
]


class CardCreated(CardEvent):
    """A card was made. `dropped` is the blob of the file that it was made from."""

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
    """The card's state was copied from the child factory that does it as its card `twin`."""

    type: str = "card.mirrored"
    twin: int
    column: BoardColumn
    rounds: int = 0
    usage: Usage
    commit: str | None = None
    evidence: Evidence | None = None
    receipt: tuple[str, ...] = ()
    has_unread: bool = False


class CardEdited(CardEvent):
    """A person changed the card."""

    type: str = "card.edited"
    spec: Spec


class BranchChanged(CardEvent):
    """The card's branch name was in use by someone else, so it took another, with its `work`."""

    type: str = "card.branch_changed"
    branch: str
    previous: str
    work: Work | None = None


class CardRetried(CardEvent):
    """A person sent the card back to the backlog, with fresh rounds."""

    type: str = "card.retried"
    note: str | None = None
    question: str | None = None  # The actor's question, if `note` is the answer to one.


class CardApproved(CardEvent):
    """A person accepted the patch at `head`, or else the plan. It is never evidence."""

    type: str = "card.approved"
    head: str | None = None


class CardCancelled(CardEvent):
    """A person took the card off the board."""

    type: str = "card.cancelled"


class CardClosed(CardCancelled):
    """A source's card left the board by itself: it found nothing to do, or is not wanted now."""

    type: str = "card.closed"
    reason: str


class CardHeld(CardEvent):
    """The card waits for a person. `code` names the cause, and `command` moves the card on.

    If it is `resumable`, a plain retry goes on from where it stood.
    """

    type: str = "card.held"
    reason: str  # For people only. Rules read `code` and `subject`.
    command: str
    code: HoldCode | None = None
    subject: str | None = None  # What tells two holds with the same code apart.
    resumable: bool = False
    escalated: bool = False  # The agents failed at it.
    awaits_pull: bool = False  # News of its pull request moves it on.
    awaits_approval: bool = False  # Its command is `factory approve`.

    def for_retry(self) -> "CardHeld":
        """Return a copy that asks for `factory retry`, and no longer for an approval."""
        changes = {"command": f"factory retry {self.card}", "awaits_approval": False}
        return self.model_copy(update=changes)


class CardReturned(CardEvent):
    """Work that passed no longer fits its target, so it goes back to the actor."""

    type: str = "card.returned"
    cause: str
    gate: GateResult | None = None
    conflicts: tuple[str, ...] = ()
    place: int | None = None  # The `seq` by which it is ordered in the landing queue, and stays so.
    is_free: bool = False  # Another card landed first, so it does not count toward the limit.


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
    """A person removed these of the examiner's tests."""

    type: str = "exam.struck"
    paths: tuple[str, ...]


class FollowUpDecided(CardEvent):
    """A person made `new_card` of the card's follow-up `number`, or else dismissed it."""

    type: str = "follow_up.decided"
    number: int
    new_card: int | None = None


class MessageSent(CardEvent):
    """A person sent a role a message about the card. `now` interrupts the running turn."""

    type: str = "message.sent"
    role: str
    text: str
    now: bool = False


class MessageAnswered(CardEvent):
    """A role answered a message in the chat, which decides nothing. `reply` is a blob."""

    type: str = "message.answered"
    role: str
    reply: str


class Note(CardEvent):
    """The factory's remark in the card's thread, on the turn just before it."""

    text: str


class SummonRefused(Note):
    """The critic called for a role that does not exist, or once too often."""

    type: str = "summon.refused"


class VerdictContradicted(Note):
    """The grader passed work that the gate had found red."""

    type: str = "verdict.contradicted"


class SkillAnswered(CardEvent):
    """The skill call whose `seq` is `call` was answered. With no `refusal`, it is granted."""

    type: str = "skill.answered"
    call: int
    role: str
    name: str
    refusal: str | None = None


class PullRequestReturned(CardEvent):
    """A review or a red CI run asks for another round. `text` is a blob."""

    type: str = "pull.returned"
    cause: str
    keys: tuple[str, ...]
    text: str
    requested: str | None = None  # Blob: only the words of reviewers who have write access.


class PullRequestMerged(CardEvent):
    """The pull request was merged. The card is done once `commit` has been fetched."""

    type: str = "pull.merged"
    commit: str


class LandingResumed(CardEvent):
    """The user's git operation or files are out of the way, so the card goes on to land."""

    type: str = "landing.resumed"


class CommitLost(CardEvent):
    """The change that the card landed as `commit` is not on its target any more."""

    type: str = "commit.lost"
    commit: str


class CommitFound(CardEvent):
    """After a rewrite, the target has the change of the landed `commit` in the commit `holder`."""

    type: str = "commit.found"
    commit: str
    holder: str

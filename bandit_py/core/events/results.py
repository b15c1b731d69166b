"""The plain data that steps return."""

from typing import Literal

from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.events.strength import ChangeFacts, Concern, Probe
from bandit_py.core.record import Record

Evidence = Literal["proven", "shown", "held", "none"]
Owner = Literal["user", "actor", "project", "hidden"]
# What a check ran on. `yardstick` is the candidate with the base's tests, and `base+tests` is the
# base with the candidate's.
Side = Literal["base", "candidate", "yardstick", "base+tests"]


class Placeholder(Record):
    """A file that stands for a conflict in which git could write no markers."""

    path: str
    blob: str  # Git's id of its content.
    text: str  # What happened, in plain words.


class UnlandedWork(Record):
    """The change of a card that has not landed, on top of which a later card is worked ahead."""

    card: int
    base: str
    head: str


class Work(Record):
    """A card's change: from a commit of its target to the latest snapshot."""

    base: str
    head: str
    conflicts: tuple[str, ...] = ()  # Files that were handed to the actor with conflict markers.
    placeholders: tuple[Placeholder, ...] = ()
    # Where the card's branch was last seen, if not at `head`. It is "" if there was no branch.
    branch_tip: str | None = None
    # A sentence on each thing that a turn left and git did not keep.
    left_out: tuple[str, ...] = ()
    met_full_disk: bool = False  # The latest turn may have left files cut off.
    built_on: tuple[UnlandedWork, ...] = ()  # What `base` holds beyond the target.

    @property
    def seen_tip(self) -> str:
        """Return the commit that the card's branch was last seen at, or "" if it did not exist."""
        return self.head if self.branch_tip is None else self.branch_tip

    @property
    def has_commits(self) -> bool:
        """Tell whether anything was committed on top of the base."""
        return self.head != self.base

    def moved_to(self, head: str) -> "Work":
        """Return the work at another commit, with its branch still where it was."""
        return self.with_head(head).with_branch_tip(self.seen_tip)

    def with_branch_tip(self, tip: str) -> "Work":
        """Return the work with its branch at `tip`."""
        return self.model_copy(update={"branch_tip": None if tip == self.head else tip})

    def with_head(self, head: str) -> "Work":
        """Return a copy in which only `head` differs."""
        return self.model_copy(update={"head": head})

    def with_conflicts(
        self, conflicts: tuple[str, ...], placeholders: tuple[Placeholder, ...]
    ) -> "Work":
        """Return a copy with these unresolved conflicts in place of its own."""
        return self.model_copy(update={"conflicts": conflicts, "placeholders": placeholders})

    def with_base(self, base: str) -> "Work":
        """Return a copy in which only `base` differs."""
        return self.model_copy(update={"base": base})

    def with_built_on(self, built_on: tuple[UnlandedWork, ...]) -> "Work":
        """Return a copy that names the other cards' work which its base holds."""
        return self.model_copy(update={"built_on": built_on})

    def with_left_out(self, left_out: tuple[str, ...]) -> "Work":
        """Return a copy with these sentences on what git did not keep."""
        return self.model_copy(update={"left_out": left_out})

    def with_full_disk(self, met_full_disk: bool) -> "Work":
        """Return a copy that says whether the latest turn met a full disk."""
        return self.model_copy(update={"met_full_disk": met_full_disk})


class Failure(Record):
    """One failed test, as a check's report names it."""

    test: str
    place: str | None = None
    message: str = ""
    attachments: tuple[str, ...] = ()


class ExamTest(Record):
    """A hidden test file that the examiner wrote, and the command that runs it."""

    path: str
    blob: str
    command: str  # Blob.


class CheckRun(Record):
    """The result of running one check on one tree."""

    name: str
    command: str  # Empty for a hidden check.
    owner: Owner
    side: Side
    green: bool
    summary: str  # "exit 1", "green 3 times in a row"
    seconds: float
    output: str  # Blob.
    gist: str | None = None  # A fingerprint of red output, equal when it failed in the same way.
    failures: tuple[Failure, ...] = ()
    cached: bool = False

    def without_command(self) -> "CheckRun":
        """Return a copy with an empty command, since a command may hold a key."""
        return self.model_copy(update={"command": ""})

    def without_output(self) -> "CheckRun":
        """Return a copy without its output and all that was read from it."""
        return self.model_copy(update={"output": "", "gist": None, "failures": ()})


class GateResult(Record):
    """What the gate found when it checked `commit` against `base`."""

    base: str
    commit: str
    cause: str | None = None  # Why the gate is red.
    evidence: Evidence | None = None
    empty: bool = False  # The candidate changes nothing.
    guarded: tuple[str, ...] = ()  # Edited guarded files that the checks need, to be green.
    expectations: tuple[str, ...] = ()  # Those of them that only change what tests expect.
    # The files whose change is not the one that a person last approved. None: nothing to compare.
    new_since_approval: tuple[str, ...] | None = None
    own_files: tuple[str, ...] = ()  # Changes under `.bandit/`, which only a person lets land.
    waivable: bool = False  # Red only for those edits, as far as it ran.
    faked: bool = False  # The checks were made to look green.
    breaks: tuple[BrokenCheck, ...] = ()  # Earlier cards' checks. Only a person lets that land.
    exam_red: bool = False  # Red for the examiner's tests alone.
    refused_by_hook: str | None = None  # Of a recheck: `pre-commit` or `commit-msg`.
    outputs: dict[str, str] | None = None  # Of a document card: blobs, by path.
    sandboxed: bool = False
    runs: tuple[CheckRun, ...] = ()
    notes: tuple[str, ...] = ()
    concerns: tuple[Concern, ...] = ()  # The grader rules on them by number, from 1.
    probes: tuple[Probe, ...] = ()  # Those that ran. One that did not build is left out.
    why_no_probes: str | None = None  # A sentence, if none ran.
    facts: ChangeFacts | None = None

    @property
    def green(self) -> bool:
        """Tell whether the gate passed."""
        return self.cause is None

    @property
    def red_runs(self) -> list[CheckRun]:
        """Return the runs that failed on the card's work. A failure on the base is wanted."""
        on_base = ("base", "base+tests")
        return [run for run in self.runs if not run.green and run.side not in on_base]

    @property
    def survivors(self) -> list[Probe]:
        """Return the probes that no test noticed."""
        return [probe for probe in self.probes if not probe.noticed]

    def with_guarded(self, paths: tuple[str, ...]) -> "GateResult":
        """Return a copy with these paths added to its edited guarded files."""
        return self.model_copy(update={"guarded": self.guarded + paths})

    def with_new_since_approval(self, paths: tuple[str, ...] | None) -> "GateResult":
        """Return a copy that names the files whose change is not the approved one."""
        return self.model_copy(update={"new_since_approval": paths})

    def turned_red(
        self, cause: str, *, waivable: bool = False, faked: bool = False
    ) -> "GateResult":
        """Return a copy that is red for `cause`, and so has no evidence."""
        changes = {"cause": cause, "evidence": None, "waivable": waivable, "faked": faked}
        return self.model_copy(update=changes)

    def with_notes(self, *notes: str) -> "GateResult":
        """Return a copy with these notes added to its own."""
        return self.model_copy(update={"notes": self.notes + notes})

    def with_concerns(self, concerns: tuple[Concern, ...]) -> "GateResult":
        """Return a copy with these concerns in place of its own."""
        return self.model_copy(update={"concerns": concerns})

    def with_breaks(self, breaks: tuple[BrokenCheck, ...]) -> "GateResult":
        """Return a copy that breaks these checks of earlier cards."""
        return self.model_copy(update={"breaks": breaks})

    def with_runs(self, runs: tuple[CheckRun, ...]) -> "GateResult":
        """Return a copy with these runs in place of its own."""
        return self.model_copy(update={"runs": runs})

    def with_evidence(self, evidence: Evidence) -> "GateResult":
        """Return a copy with this evidence in place of its own."""
        return self.model_copy(update={"evidence": evidence})

    def with_outputs(self, commit: str, outputs: dict[str, str]) -> "GateResult":
        """Return a copy that is about the document card at `commit`, which wrote `outputs`."""
        return self.model_copy(update={"commit": commit, "outputs": outputs})

    def turned_red_by_hook(self, hook: str, cause: str, run: CheckRun) -> "GateResult":
        """Return a copy that is red only because `run` of the user's git hook failed."""
        changes = {"refused_by_hook": hook, "runs": (*self.runs, run)}
        return self.turned_red(cause).model_copy(update=changes)

    def turned_red_by_exam(self, cause: str) -> "GateResult":
        """Return a copy that is red for the examiner's tests alone, and so has no evidence."""
        return self.model_copy(update={"cause": cause, "evidence": None, "exam_red": True})


class Push(Record):
    """How a stack gets to its pull request's branch on the remote."""

    branch: str
    replaces: str | None = None  # What the branch holds now.
    is_shared: bool = False  # It has other people's commits, so it is only ever added to.
    is_behind: bool = False  # The work lacks some of those.


class Stack(Record):
    """The card as the one commit that would land."""

    parent: str
    commit: str
    speculative: bool  # The parent is another card's stack, which has not landed yet.
    gated: bool  # Its tree is the very one that passed the card's gate, and that was all to run.
    stays: bool = False  # It is for the card's own branch, not for the target.
    push: Push | None = None  # It is for a pull request.
    is_pushed: bool = False
    conflicts: tuple[str, ...] = ()
    files: tuple[str, ...] | None = None  # Those that it changes. None if there are too many.

    def as_pushed(self) -> "Stack":
        """Return a copy that is marked as pushed to its pull request."""
        return self.model_copy(update={"is_pushed": True})

    def for_pull_request(self, commit: str, push: Push) -> "Stack":
        """Return a copy that gets to its pull request as `commit`, by `push`."""
        return self.model_copy(update={"commit": commit, "push": push})

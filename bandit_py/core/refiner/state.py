"""The refiner's part of the state: how cards ended, what people said, and the open edits."""

from collections import defaultdict

from pydantic import BaseModel, ConfigDict

from bandit_py.core import events as e
from bandit_py.core.record import Record
from bandit_py.core.refiner.edits import FileChange, RefinerEdit
from bandit_py.core.refiner.failure_signatures import CardEnding
from bandit_py.core.refiner.feedback import FEEDBACK, Feedback

KEPT_ENDINGS = 30
KEPT_FEEDBACK = 60
MAX_FEEDBACK_CASES = 20  # In one pass.
RECURRING_CARDS = 3
MAX_SIGNATURES = 5  # In one pass.


class SignatureTally(Record):
    """How many of some cards landed, and how many showed one failure."""

    cards: int
    landed: int
    hits: int  # The cards that showed the signature.


class EditTrial(Record):
    """An edit that is in force on trial, with the tally of the cards before it."""

    edit: RefinerEdit
    since: int  # The `seq` at which it was applied.
    before: SignatureTally


class RefinerState(BaseModel):
    """How the latest cards ended, and the edits that wait for approval or are on trial."""

    model_config = ConfigDict(defer_build=True)

    endings: list[CardEnding] = []
    feedback: list[Feedback] = []
    cited: list[int] = []  # The events of that feedback which an edit has answered.
    seen: int = 0  # The last event that a pass looked at.
    edit_count: int = 0
    waiting: dict[int, RefinerEdit] = {}
    trials: dict[int, EditTrial] = {}
    # Files that the log has changed, with the blob that the disk may still hold.
    unwritten: dict[str, str | None] = {}

    def add_ending(self, ending: CardEnding | None) -> None:
        """Remember a card's ending in place of its earlier one, and keep only the latest few."""
        if ending:
            others = [other for other in self.endings if other.card != ending.card]
            self.endings = [*others, ending][-KEPT_ENDINGS:]

    def add_feedback(self, feedback: Feedback | None) -> None:
        """Remember a person's feedback, and keep only the latest."""
        if feedback:
            self.feedback = [*self.feedback, feedback][-KEPT_FEEDBACK:]

    def tally(self, signature: str, since: int = 0) -> SignatureTally:
        """Count the remembered cards that began after the event `since`, for one signature."""
        endings = [ending for ending in self.endings if ending.began > since]
        if signature == FEEDBACK:
            hit = {each.about for each in self.feedback if each.seq > since}
        else:
            hit = {ending.card for ending in endings if signature in ending.signs}
        return SignatureTally(
            cards=len(endings),
            landed=sum(1 for ending in endings if ending.landed),
            hits=sum(1 for ending in endings if ending.card in hit),
        )

    def recurring(self, force: bool = False) -> dict[str, dict[int, int]]:
        """Return the commonest signatures, each with its cards by their events' `seq`.

        Only those count that recurred since the last pass and have no open edit, unless `force` is
        set.
        """
        found: dict[str, dict[int, int]] = defaultdict(dict)
        edits = (*self.waiting.values(), *(trial.edit for trial in self.trials.values()))
        answered = {edit.signature for edit in edits}
        for ending in self.endings:
            for signature, seq in ending.signs.items():
                if force or (seq > self.seen and signature not in answered):
                    found[signature][seq] = ending.card
        ranked = sorted(found.items(), key=lambda pair: -len(pair[1]))[:MAX_SIGNATURES]
        due = {name: seen for name, seen in ranked if force or len(seen) >= RECURRING_CARDS}
        if (force or FEEDBACK not in answered) and (cases := self._feedback_cases(force)):
            return {FEEDBACK: cases} | due
        return due

    def _feedback_cases(self, force: bool) -> dict[int, int]:
        """Return the latest feedback that no edit cites, if enough cards got some since a pass.

        What a pass saw and left is shown again, since it may have been said again by now.
        """
        uncited = [each for each in self.feedback if each.seq not in self.cited]
        new_cards = {each.about for each in uncited if each.seq > self.seen}
        if not force and len(new_cards) < RECURRING_CARDS:
            return {}
        return {each.seq: each.card for each in uncited[-MAX_FEEDBACK_CASES:]}


def fold_refiner(refiner: RefinerState, event: e.RefinerEvent) -> list[e.FileChanged]:
    """Apply the event to the refiner's state, and return what it does to the serfs' files."""
    changes: list[FileChange] = []
    match event:
        case e.RefinerPassed():
            refiner.seen = event.seen
            refiner.edit_count += len(event.edits)
            cited = {*refiner.cited, *(seq for edit in event.edits for seq in edit.events)}
            refiner.cited = [each.seq for each in refiner.feedback if each.seq in cited]
            for edit in event.edits:
                changes += _fold_edit(refiner, edit, event.seq)
        case e.RefinerRuled():
            changes = _fold_edit(refiner, event.edit, event.seq)
        case e.RefinerWritten():
            refiner.unwritten = {}
    for change in changes:
        refiner.unwritten.setdefault(change.path, change.before.blob)
    return [
        e.FileChanged(
            path=change.path,
            blob=change.after.blob,
            serf=change.after.serf,
            by="person" if change.after.is_own else "factory",
        )
        for change in changes
    ]


def _fold_edit(refiner: RefinerState, edit: RefinerEdit, seq: int) -> list[FileChange]:
    """File the edit under its new status, and return the file changes that this calls for."""
    refiner.waiting.pop(edit.id, None)
    refiner.trials.pop(edit.id, None)
    match edit.status:
        case "waiting":
            refiner.waiting[edit.id] = edit
        case "on trial":
            before = refiner.tally(edit.signature)
            refiner.trials[edit.id] = EditTrial(edit=edit, since=seq, before=before)
            return list(edit.changes)
        case "rolled back":
            return edit.reverse_changes
    return []

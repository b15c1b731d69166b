"""The refiner's part of the state: how the latest cards ended, and the edits that are open."""

from collections import defaultdict

from pydantic import BaseModel, ConfigDict, Field

from bandit_py.core import events as e
from bandit_py.core.record import Record
from bandit_py.core.refiner.edits import FileChange, RefinerEdit
from bandit_py.core.refiner.failure_signatures import CardEnding

KEPT_ENDINGS = 30
RECURRING_CARDS = 3
MAX_SIGNATURES = 5  # In one pass.


class SignatureTally(Record):
    cards: int
    landed: int
    hits: int  # The cards that showed the signature.


class EditTrial(Record):
    edit: RefinerEdit
    since: int
    before: SignatureTally


class RefinerState(BaseModel):
    model_config = ConfigDict(defer_build=True)

    endings: list[CardEnding] = Field(default_factory=list)
    seen: int = 0  # The last event that a pass looked at.
    edit_count: int = 0
    waiting: dict[int, RefinerEdit] = Field(default_factory=dict)
    trials: dict[int, EditTrial] = Field(default_factory=dict)
    # Files that the log has changed, with the blob that the disk may still hold.
    unwritten: dict[str, str | None] = Field(default_factory=dict)

    def note(self, ending: CardEnding | None) -> None:
        if ending:
            others = [other for other in self.endings if other.card != ending.card]
            self.endings = [*others, ending][-KEPT_ENDINGS:]

    def tally(self, signature: str, since: int = 0) -> SignatureTally:
        endings = [ending for ending in self.endings if ending.began > since]
        return SignatureTally(
            cards=len(endings),
            landed=sum(ending.landed for ending in endings),
            hits=sum(signature in ending.signs for ending in endings),
        )

    def recurring(self, force: bool = False) -> dict[str, dict[int, int]]:
        """The commonest signatures, each with its events and their cards. `force` takes any."""
        found: dict[str, dict[int, int]] = defaultdict(dict)
        edits = (*self.waiting.values(), *(trial.edit for trial in self.trials.values()))
        answered = {edit.signature for edit in edits}
        for ending in self.endings:
            for signature, seq in ending.signs.items():
                if force or (seq > self.seen and signature not in answered):
                    found[signature][seq] = ending.card
        ranked = sorted(found.items(), key=lambda pair: -len(pair[1]))[:MAX_SIGNATURES]
        return {name: seen for name, seen in ranked if force or len(seen) >= RECURRING_CARDS}


def fold_refiner(refiner: RefinerState, event: e.RefinerEvent) -> list[e.FileChanged]:
    """Returns what the event does to the serfs' files."""
    changes: list[FileChange] = []
    match event:
        case e.RefinerPassed():
            refiner.seen = event.seen
            refiner.edit_count += len(event.edits)
            changes = [c for edit in event.edits for c in _fold_edit(refiner, edit, event.seq)]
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
            return edit.undoing
    return []

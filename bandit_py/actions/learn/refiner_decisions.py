"""Carries out a person's decisions on the refiner's edits, and shows their history."""

import difflib
from collections.abc import Sequence

from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.errors import FactoryError, RefusedError
from bandit_py.core.refiner.edits import FileChange, RefinerEdit, Status
from bandit_py.core.refiner.trials import trial_cards, why_not_applicable
from bandit_py.core.state import State
from bandit_py.daemon.jobs.refiner import record_refiner_events
from bandit_py.store.projections.refiner import all_edits, refiner_events, why_unsafe
from bandit_py.store.store import Transaction


def approve(factory: Factory, number: int) -> RefinerEdit:
    """Apply an edit that waits, which starts its trial, and return it."""
    with factory.transaction() as transaction:
        edit = _find(factory, number, "waiting")
        _require_applicable(
            factory, transaction.state, edit.changes, f"Next: factory refine --reject {number}"
        )
        return _record_decision(transaction, edit.with_status("on trial", "a person approved it"))


def reject(factory: Factory, number: int) -> RefinerEdit:
    """Reject an edit that waits, and return it."""
    with factory.transaction() as transaction:
        return _record_decision(
            transaction, _find(factory, number, "waiting").with_status("rejected", "by a person")
        )


def roll_back(factory: Factory, number: int) -> RefinerEdit:
    """Undo an edit that was applied, and return it."""
    with factory.transaction() as transaction:
        edit = _find(factory, number, "on trial", "kept", "in conflict")
        advice = "Roll back any later edit first, or change the file by hand."
        _require_applicable(factory, transaction.state, edit.reverse_changes, advice)
        return _record_decision(transaction, edit.with_status("rolled back", "by a person"))


def history(factory: Factory) -> list[e.RefinerPassed]:
    """Return every pass of the refiner, with its edits as they stand now."""
    with factory.session() as state:
        edits = all_edits(factory.project)
        passes = [x for x in refiner_events(factory.project) if isinstance(x, e.RefinerPassed)]
    for number, trial in state.refiner.trials.items():
        done = state.refiner.tally(trial.edit.signature, trial.since).cards
        progress = f"{done} of {trial_cards(trial.before)} cards so far"
        edits[number] = trial.edit.with_status("on trial", progress)
    return [each.with_edits(edits[edit.id] for edit in each.edits) for each in passes]


def diff(factory: Factory, edit: RefinerEdit) -> str:
    """Return an edit's changes as a unified diff."""
    return "\n".join(_diff(factory, c.path, c.before.blob, c.after.blob) for c in edit.changes)


def conflict(factory: Factory, state: State, changes: Sequence[FileChange]) -> str | None:
    """Return why these changes cannot be made to the files as they are now, or None."""
    unsafe = (why_unsafe(factory.project, state, change.path) for change in changes)
    return why_not_applicable(state, changes) or next(filter(None, unsafe), None)


def _find(factory: Factory, number: int, *statuses: Status) -> RefinerEdit:
    """Return the edit with this number, or raise unless it has one of these statuses."""
    if not (edit := all_edits(factory.project).get(number)):
        raise FactoryError(f"There is no edit {number}. See: factory refine --history")
    if edit.status not in statuses:
        raise RefusedError(f"Edit {number} is {edit.status}, not {' or '.join(statuses)}.")
    return edit


def _require_applicable(
    factory: Factory, state: State, changes: Sequence[FileChange], advice: str
) -> None:
    """Raise, with `advice`, if the changes conflict with the files or their content is gone."""
    if cause := conflict(factory, state, changes):
        since = (_diff(factory, c.path, c.before.blob, state.files.get(c.path)) for c in changes)
        raise RefusedError(
            "\n".join(filter(None, [f"Conflict: {cause}. Nothing was touched.", *since, advice]))
        )
    for change in changes:
        if change.after.blob and factory.store.blobs.get(change.after.blob) is None:
            raise RefusedError(f"That version of {change.path} is no longer stored. {advice}")


def _record_decision(transaction: Transaction, edit: RefinerEdit) -> RefinerEdit:
    """Record the edit's new status as a person's decision, and return the edit."""
    record_refiner_events(transaction, e.RefinerRuled(edit=edit, by="person"))
    return edit


def _diff(factory: Factory, path: str, before: str | None, after: str | None) -> str:
    """Return the unified diff between two stored versions of a file."""
    old = factory.store.blobs.text(before).splitlines()
    new = factory.store.blobs.text(after).splitlines()
    return "\n".join(difflib.unified_diff(old, new, path, path, n=1, lineterm=""))

"""Describes the refiner's events and edits for people."""

from bandit_py.core import events as e
from bandit_py.core.refiner.edits import RefinerEdit


def describe_refiner_event(event: e.RefinerEvent) -> str:
    """Return one line that says what the refiner did."""
    match event:
        case e.RefinerPassed():
            parts = [describe_edit(edit) for edit in event.edits]
            if event.note:
                parts.append(event.note)
            return f"refiner: {'; '.join(parts)}"
        case e.RefinerRuled():
            return f"refiner: {describe_edit(event.edit)}"
    return "refiner: the serfs' files are up to date"


def describe_edit(edit: RefinerEdit) -> str:
    """Return one line with an edit's status, and the command to run if it needs a person."""
    line = f"edit {edit.id} to {edit.path} is {edit.status}"
    if edit.why:
        line += f": {edit.why}"
    flag = {"waiting": "--approve", "in conflict": "--rollback"}.get(edit.status)
    return f"{line}. Next: factory refine {flag} {edit.id}" if flag else line

"""The refiner in plain words."""

from bandit_py.core import events as e
from bandit_py.core.refiner.edits import RefinerEdit


def describe_refiner_event(event: e.RefinerEvent) -> str:
    match event:
        case e.RefinerPassed():
            return "refiner: " + "; ".join(
                filter(None, [*map(describe_edit, event.edits), event.note])
            )
        case e.RefinerRuled():
            return f"refiner: {describe_edit(event.edit)}"
    return "refiner: the serfs' files are up to date"


def describe_edit(edit: RefinerEdit) -> str:
    line = f"edit {edit.id} to {edit.path} is {edit.status}" + (f": {edit.why}" if edit.why else "")
    flag = {"waiting": "--approve", "in conflict": "--rollback"}.get(edit.status)
    return f"{line}. Next: factory refine {flag} {edit.id}" if flag else line

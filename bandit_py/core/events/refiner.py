"""The refiner's events."""

from collections.abc import Iterable
from typing import Literal

from bandit_py.core.events.base import Event
from bandit_py.core.refiner.edits import RefinerEdit


class RefinerEvent(Event):
    """An event about the refiner's edits to the serfs' files."""


class RefinerPassed(RefinerEvent):
    """The refiner read the log up to `seen`, and made `edits`. Those on trial apply from here."""

    type: str = "refiner.passed"
    seen: int
    edits: tuple[RefinerEdit, ...] = ()
    note: str = ""
    failed: bool = False  # There was no answer, or the proposal was dropped.

    def with_edits(self, edits: Iterable[RefinerEdit]) -> "RefinerPassed":
        """Return the pass with these edits in place of its own."""
        return self.model_copy(update={"edits": tuple(edits)})


class RefinerRuled(RefinerEvent):
    """An edit has a new status. `on trial` makes its changes, and `rolled back` undoes them."""

    type: str = "refiner.ruled"
    edit: RefinerEdit
    by: Literal["person", "factory"]


class RefinerWritten(RefinerEvent):
    """The serfs' files on disk have caught up with the refiner's events."""

    type: str = "refiner.written"

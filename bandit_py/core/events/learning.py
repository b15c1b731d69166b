"""The governor's, the ledger's and the refiner's events."""

from typing import Literal

from bandit_py.core.events.base import Event
from bandit_py.core.governor.arms import Outcome
from bandit_py.core.ledger.measures import Lever, Measure, Movement, Proposal, Values
from bandit_py.core.refiner.edits import RefinerEdit


class GovernorSeeded(Event):
    """First tries from an eval: each an arm, an outcome and a cost."""

    type: str = "governor.seeded"
    run: str
    tries: tuple[tuple[str, Outcome, float | None], ...]


class LedgerEvent(Event):
    """About the measure or the lever of this name."""

    name: str = ""


class MeasureAdded(LedgerEvent):
    """A person named an instrument."""

    type: str = "measure.added"
    measure: Measure


class MeasureRemoved(LedgerEvent):
    """A person dropped a measure, with its claim."""

    type: str = "measure.removed"


class MeasureRead(LedgerEvent):
    """The factory read an instrument, or failed to."""

    type: str = "measure.read"
    values: Values = ()
    problem: str | None = None


class LeverAdded(LedgerEvent):
    """A person named a kind of work that may move a measure."""

    type: str = "lever.added"
    lever: Lever


class LeverRemoved(LedgerEvent):
    """A person dropped a lever, with its claim."""

    type: str = "lever.removed"


class LeverPulled(LedgerEvent):
    """Every measure was read around the landing of a lever's card."""

    type: str = "lever.pulled"
    by_card: int
    moves: dict[str, Movement]
    problems: dict[str, str]


class LeverFrozen(LedgerEvent):
    """Its measure keeps improving while the independent ones do not. Its cards wait."""

    type: str = "lever.frozen"
    reason: str


class LeverThawed(LedgerEvent):
    """A person brought a frozen or dead lever back."""

    type: str = "lever.thawed"


class LeversDrawn(LedgerEvent):
    """The Thompson draws that order the waiting lever cards."""

    type: str = "levers.drawn"
    draws: dict[str, float]


class ProposalMade(LedgerEvent):
    """What the master suggests, for a person to approve. None: it was taken up."""

    type: str = "proposal.made"
    proposal: Proposal | None = None


class RefinerEvent(Event):
    pass


class RefinerPassed(RefinerEvent):
    """A whole pass, over the log up to `seen`. Its edits that are on trial hold from now."""

    type: str = "refiner.passed"
    seen: int
    edits: tuple[RefinerEdit, ...] = ()
    note: str = ""
    failed: bool = False  # There was no answer, or the proposal was dropped.


class RefinerRuled(RefinerEvent):
    """An edit has a new status. `on trial` makes its changes, and `rolled back` undoes them."""

    type: str = "refiner.ruled"
    edit: RefinerEdit
    by: Literal["person", "factory"]


class RefinerWritten(RefinerEvent):
    """The serfs' files have caught up with the refiner's events."""

    type: str = "refiner.written"

"""The events of measures and levers."""

from bandit_py.core.events.base import Event
from bandit_py.core.ledger.measures import Lever, Measure, Movement, Proposal, Values


class LedgerEvent(Event):
    """An event about the measure or the lever called `name`."""

    name: str = ""


class MeasureAdded(LedgerEvent):
    """A person added a measure, which is a command that prints a number."""

    type: str = "measure.added"
    measure: Measure


class MeasureRemoved(LedgerEvent):
    """A person removed a measure, with its evidence."""

    type: str = "measure.removed"


class MeasureRead(LedgerEvent):
    """The factory read a measure, or failed to because of `problem`."""

    type: str = "measure.read"
    values: Values = ()
    problem: str | None = None


class LeverAdded(LedgerEvent):
    """A person added a lever, which is a kind of work that may improve a measure."""

    type: str = "lever.added"
    lever: Lever


class LeverRemoved(LedgerEvent):
    """A person removed a lever, with its evidence."""

    type: str = "lever.removed"


class LeverPulled(LedgerEvent):
    """Every measure was read around the landing of a lever's card."""

    type: str = "lever.pulled"
    by_card: int
    moves: dict[str, Movement]
    problems: dict[str, str]


class LeverFrozen(LedgerEvent):
    """A lever's measure keeps improving while independent ones do not, so its cards wait."""

    type: str = "lever.frozen"
    reason: str


class LeverThawed(LedgerEvent):
    """A person brought a frozen or dead lever back."""

    type: str = "lever.thawed"


class LeversDrawn(LedgerEvent):
    """A score was drawn for each lever, by Thompson sampling, to order the waiting cards."""

    type: str = "levers.drawn"
    draws: dict[str, float]


class ProposalMade(LedgerEvent):
    """The master suggested measures, levers or a card. With no `proposal`, it was accepted."""

    type: str = "proposal.made"
    proposal: Proposal | None = None

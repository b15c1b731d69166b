"""Adds, reads and removes measures and levers, and has the master suggest more."""

from collections.abc import Collection, Mapping

from bandit_py.actions.everyday.task import add_card
from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import FactoryError, RefusedError, require_known
from bandit_py.core.ledger.describe import describe_phase, lever_lines, measure_lines
from bandit_py.core.ledger.measures import Lever, Measure, Proposal
from bandit_py.core.ledger.state import Ledger

MAX_CLAIMS = 50  # Of each kind.


def read_ledger(factory: Factory) -> Ledger:
    """Return the ledger as it stands."""
    with factory.session() as state:
        return state.ledger


def add_measure(factory: Factory, fields: Mapping[str, object]) -> Measure:
    """Add the measure that these fields describe, and return it."""
    measure = Measure.read({"source": fields.get("name"), **fields}, "The measure")
    _adopt(factory, Proposal(measures=(measure,)))
    return measure


def add_lever(factory: Factory, fields: Mapping[str, object]) -> None:
    """Add the lever that these fields describe."""
    _adopt(factory, Proposal(levers=(Lever.read(fields, "The lever"),)))


def remove_measure(factory: Factory, name: str) -> None:
    """Remove a measure, unless a lever needs it."""
    with factory.transaction() as transaction:
        ledger = transaction.state.ledger
        _require(name, ledger.measures, "measure")
        for user, known in ledger.levers.items():
            if known.lever.measure == name:
                raise RefusedError(f"The lever {user} needs it. First: factory lever remove {user}")
        transaction.append(e.MeasureRemoved(name=name))


def remove_lever(factory: Factory, name: str) -> None:
    """Remove a lever, unless an open card pulls it."""
    with factory.transaction() as transaction:
        state = transaction.state
        _require(name, state.ledger.levers, "lever")
        freed = [card for card in state.open_cards() if card.spec.lever == name]
        if freed:
            raise RefusedError(f"Card {freed[0].id} pulls it. Cancel or edit that card first.")
        transaction.append(e.LeverRemoved(name=name))


def thaw_lever(factory: Factory, name: str) -> None:
    """Bring back a frozen or dead lever, and retry the cards that its freezing held."""
    with factory.transaction() as transaction:
        state = transaction.state
        _require(name, state.ledger.levers, "lever")
        own = [card for card in state.open_cards() if card.spec.lever == name]
        held = [card for card in own if card.hold and card.hold.code == "lever_frozen"]
        retries = (e.CardRetried(card=card.id) for card in held)
        transaction.append(e.LeverThawed(name=name), *retries)


def read_measure(factory: Factory, name: str) -> e.MeasureRead:
    """Take a reading of the measure on HEAD now, record it, and return it."""
    from bandit_py.daemon.errands import errand_services
    from bandit_py.daemon.jobs.ledger import measuring_runner, record_reading
    from bandit_py.system.process.runner import new_cancel_token

    cancel_token = new_cancel_token()
    with errand_services(factory.store, factory.git, cancel_token.id) as services:
        with factory.session() as state:
            _require(name, state.ledger.measures, "measure")
            measure = state.ledger.measures[name].measure
            check_runner = measuring_runner(services, state, cancel_token)
        return record_reading(factory.store, check_runner, measure)


def propose(factory: Factory) -> Proposal:
    """Ask the master for measures, levers and a card, and record them to wait for approval."""
    import numpy as np

    from bandit_py.crew.structured_replies import read_form
    from bandit_py.daemon.errands import Errand, ask_until_valid
    from bandit_py.learning.thompson import draw_levers

    with factory.transaction() as transaction:
        state = transaction.state
        ledger = state.ledger
        drawn = None
        draws = draw_levers(ledger, np.random.default_rng())
        if any(draws.values()):
            drawn = max(draws, key=draws.__getitem__)
            if ledger.phase == "governor":
                transaction.append(e.LeversDrawn(draws=draws))
    claims = [
        *map(measure_lines, ledger.measures.values()),
        *map(lever_lines, ledger.levers.values()),
    ]
    claims += [[f"Established in the child {claim}"] for claim in state.family.claims]
    text = "\n".join([describe_phase(ledger), *("\n  ".join(lines) for lines in claims)])

    def read(reply: str) -> Proposal:
        """Return the proposal in the master's reply, or raise if it does not fit the ledger."""
        proposal = read_form(Proposal, reply)
        _require_fit(ledger, proposal)
        if drawn and proposal.card and proposal.card.lever != drawn:
            raise FactoryError(f"The card must be for the drawn lever, {drawn}.")
        return proposal

    errand = Errand("propose", "master", {"ledger": text, "drawn": drawn})
    proposal = ask_until_valid(factory.store, factory.git, errand, read)
    with factory.transaction() as transaction:
        transaction.append(e.ProposalMade(proposal=proposal))
    return proposal


def approve_proposal(factory: Factory) -> Card | None:
    """Adopt the proposal that waits, and return the card that it adds, if any."""
    if (proposal := read_ledger(factory).proposal) is None:
        raise RefusedError("No proposal waits. Ask for one: factory lever propose")
    # If the card is refused, it still waits.
    _adopt(factory, proposal, e.ProposalMade(proposal=Proposal(card=proposal.card)))
    card = add_card(factory, dict(proposal.card)).card if proposal.card else None
    with factory.transaction() as transaction:
        transaction.append(e.ProposalMade())
    return card


def _adopt(factory: Factory, proposal: Proposal, *more: e.Event) -> None:
    """Record a proposal's measures and levers, and then the further events."""
    with factory.transaction() as transaction:
        state = transaction.state
        _require_fit(state.ledger, proposal)
        measures = (e.MeasureAdded(name=m.name, measure=m) for m in proposal.measures)
        levers = (e.LeverAdded(name=lever.name, lever=lever) for lever in proposal.levers)
        transaction.append(*measures, *levers, *more)


def _require_fit(ledger: Ledger, proposal: Proposal) -> None:
    """Raise if the proposal repeats a name, passes the limit, or names what does not exist."""
    measures = [*ledger.measures, *(measure.name for measure in proposal.measures)]
    levers = [*ledger.levers, *(lever.name for lever in proposal.levers)]
    for kind, names in (("measure", measures), ("lever", levers)):
        if repeated := next((name for name in names if names.count(name) > 1), None):
            raise FactoryError(f"There is a {kind} '{repeated}' already. Choose another name.")
        if len(names) > MAX_CLAIMS:
            raise FactoryError(f"A project has {MAX_CLAIMS} {kind}s at most. Remove one first.")
    for lever in proposal.levers:
        _require(lever.measure, measures, "measure")
    if proposal.card:
        _require(proposal.card.lever, levers, "lever")


def _require(name: str, known: Collection[str], kind: str) -> None:
    """Raise unless `name` is a known measure or lever."""
    require_known(name, known, kind, f"Add it first: factory {kind} add --help")

"""Measures and levers: a person adds, reads and removes them, and the master suggests more."""

from collections.abc import Collection, Mapping

from bandit_py.actions.everyday.task import add_card
from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import FactoryError, RefusedError, require_known
from bandit_py.core.ledger.describe import describe_phase, lever_lines, measure_lines
from bandit_py.core.ledger.measures import Lever, Measure, Proposal
from bandit_py.core.ledger.schedule import FROZEN_HOLD
from bandit_py.core.ledger.state import Ledger

MAX_CLAIMS = 50  # Of each kind.


def read_ledger(factory: Factory) -> Ledger:
    with factory.session() as state:
        return state.ledger


def add_measure(factory: Factory, fields: Mapping[str, object]) -> Measure:
    measure = Measure.read({"source": fields.get("name"), **fields}, "The measure")
    _adopt(factory, Proposal(measures=(measure,)))
    return measure


def add_lever(factory: Factory, fields: Mapping[str, object]) -> None:
    _adopt(factory, Proposal(levers=(Lever.read(fields, "The lever"),)))


def remove_measure(factory: Factory, name: str) -> None:
    with factory.session() as state:
        _require(name, state.ledger.measures, "measure")
        if user := next(
            (n for n, b in state.ledger.levers.items() if b.lever.measure == name), None
        ):
            raise RefusedError(f"The lever {user} needs it. First: factory lever remove {user}")
        factory.store.append(e.MeasureRemoved(name=name))


def remove_lever(factory: Factory, name: str) -> None:
    with factory.session() as state:
        _require(name, state.ledger.levers, "lever")
        freed = [card for card in state.open_cards() if card.spec.lever == name]
        if freed:
            raise RefusedError(f"Card {freed[0].id} pulls it. Cancel or edit that card first.")
        factory.store.append(e.LeverRemoved(name=name))


def thaw_lever(factory: Factory, name: str) -> None:
    with factory.session() as state:
        _require(name, state.ledger.levers, "lever")
        own = [card for card in state.open_cards() if card.spec.lever == name]
        held = [card for card in own if card.hold and card.hold.reason.startswith(FROZEN_HOLD)]
        retries = (e.CardRetried(card=card.id) for card in held)
        factory.store.append(e.LeverThawed(name=name), *retries)


def read_measure(factory: Factory, name: str) -> e.MeasureRead:
    from bandit_py.daemon.errands import errand_services
    from bandit_py.daemon.jobs.ledger import measuring_runner, record_reading
    from bandit_py.system.process.runner import new_cancel_token

    with errand_services(
        factory.store, factory.git, (cancel_token := new_cancel_token()).token
    ) as services:
        with factory.session() as state:
            _require(name, state.ledger.measures, "measure")
            measure, check_runner = (
                state.ledger.measures[name].measure,
                measuring_runner(services, state, cancel_token),
            )
        return record_reading(factory.store, check_runner, measure)


def propose(factory: Factory) -> Proposal:
    import numpy as np

    from bandit_py.crew.structured_replies import read_form
    from bandit_py.daemon.errands import Errand, ask_for
    from bandit_py.learning.thompson import draw_levers

    with factory.session() as state:
        ledger, drawn = state.ledger, None
        draws = draw_levers(ledger, np.random.default_rng())
        if any(draws.values()):
            drawn = max(draws, key=draws.__getitem__)
            factory.store.append(*[e.LeversDrawn(draws=draws)] * (ledger.phase == "governor"))
    claims = [
        *map(measure_lines, ledger.measures.values()),
        *map(lever_lines, ledger.levers.values()),
    ]
    claims += [[f"Established in the child {claim}"] for claim in state.family.claims]
    text = "\n".join([describe_phase(ledger), *("\n  ".join(lines) for lines in claims)])

    def read(reply: str) -> Proposal:
        proposal = read_form(Proposal, reply)
        _require_fit(ledger, proposal)
        if drawn and proposal.card and proposal.card.lever != drawn:
            raise FactoryError(f"The card must be for the drawn lever, {drawn}.")
        return proposal

    errand = Errand("propose", "master", {"ledger": text, "drawn": drawn})
    proposal = ask_for(factory.store, factory.git, errand, read)
    with factory.session():
        factory.store.append(e.ProposalMade(proposal=proposal))
    return proposal


def approve_proposal(factory: Factory) -> Card | None:
    if (proposal := read_ledger(factory).proposal) is None:
        raise RefusedError("No proposal waits. Ask for one: factory lever propose")
    # If the card is refused, it still waits.
    _adopt(factory, proposal, e.ProposalMade(proposal=Proposal(card=proposal.card)))
    card = add_card(factory, dict(proposal.card)).card if proposal.card else None
    with factory.session():
        factory.store.append(e.ProposalMade())
    return card


def _adopt(factory: Factory, proposal: Proposal, *more: e.Event) -> None:
    with factory.session() as state:
        _require_fit(state.ledger, proposal)
        measures = (e.MeasureAdded(name=m.name, measure=m) for m in proposal.measures)
        levers = (e.LeverAdded(name=lever.name, lever=lever) for lever in proposal.levers)
        factory.store.append(*measures, *levers, *more)


def _require_fit(ledger: Ledger, proposal: Proposal) -> None:
    measures = [*ledger.measures, *(measure.name for measure in proposal.measures)]
    levers = [*ledger.levers, *(lever.name for lever in proposal.levers)]
    for kind, names in (("measure", measures), ("lever", levers)):
        if twin := next((name for name in names if names.count(name) > 1), None):
            raise FactoryError(f"There is a {kind} '{twin}' already. Choose another name.")
        if len(names) > MAX_CLAIMS:
            raise FactoryError(f"A project has {MAX_CLAIMS} {kind}s at most. Remove one first.")
    for lever in proposal.levers:
        _require(lever.measure, measures, "measure")
    if proposal.card:
        _require(proposal.card.lever, levers, "lever")


def _require(name: str, known: Collection[str], kind: str) -> None:
    require_known(name, known, kind, f"Add it first: factory {kind} add --help")

"""Measures and levers: a person adds, reads and removes them, and the master suggests more."""

from collections.abc import Collection, Mapping

from bandit_py.actions.adding import add_card
from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.errors import FactoryError, RefusedError, require_known
from bandit_py.core.goal_story import bet_lines, gauge_lines, tell_phase
from bandit_py.core.ledger import Ledger
from bandit_py.core.levers import FROZEN_HOLD
from bandit_py.core.measures import Lever, Measure, Proposal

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
        _require(name, state.ledger.gauges, "measure")
        if user := next((n for n, b in state.ledger.bets.items() if b.lever.measure == name), None):
            raise RefusedError(f"The lever {user} needs it. First: factory lever remove {user}")
        factory.store.append(e.MeasureRemoved(name=name))


def remove_lever(factory: Factory, name: str) -> None:
    with factory.session() as state:
        _require(name, state.ledger.bets, "lever")
        freed = [card for card in state.open_cards() if card.spec.lever == name]
        if freed:
            raise RefusedError(f"Card {freed[0].id} pulls it. Cancel or edit that card first.")
        factory.store.append(e.LeverRemoved(name=name))


def thaw_lever(factory: Factory, name: str) -> None:
    with factory.session() as state:
        _require(name, state.ledger.bets, "lever")
        own = [card for card in state.open_cards() if card.spec.lever == name]
        held = [card for card in own if card.hold and card.hold.reason.startswith(FROZEN_HOLD)]
        retries = (e.CardRetried(card=card.id) for card in held)
        factory.store.append(e.LeverThawed(name=name), *retries)


def read_measure(factory: Factory, name: str) -> e.MeasureRead:
    from bandit_py.daemon.errands import errand_site
    from bandit_py.daemon.surveys import measuring_bench, record_reading
    from bandit_py.system.process import new_leash

    with errand_site(factory.store, factory.git, (leash := new_leash()).token) as site:
        with factory.session() as state:
            _require(name, state.ledger.gauges, "measure")
            measure, bench = state.ledger.gauges[name].measure, measuring_bench(site, state, leash)
        return record_reading(factory.store, bench, measure)


def propose(factory: Factory) -> Proposal:
    import numpy as np

    from bandit_py.crew.answers import read_form
    from bandit_py.daemon.errands import Errand, ask_for
    from bandit_py.learning.thompson import draw_levers

    with factory.session() as state:
        ledger, drawn = state.ledger, None
        draws = draw_levers(ledger, np.random.default_rng())
        if any(draws.values()):
            drawn = max(draws, key=draws.__getitem__)
            factory.store.append(*[e.LeversDrawn(draws=draws)] * (ledger.phase == "governor"))
    claims = [*map(gauge_lines, ledger.gauges.values()), *map(bet_lines, ledger.bets.values())]
    claims += [[f"Established in the child {claim}"] for claim in state.family.claims]
    text = "\n".join([tell_phase(ledger), *("\n  ".join(lines) for lines in claims)])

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
    measures = [*ledger.gauges, *(measure.name for measure in proposal.measures)]
    levers = [*ledger.bets, *(lever.name for lever in proposal.levers)]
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

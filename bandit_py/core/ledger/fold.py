"""Folds the goal's events into the ledger."""

from statistics import fmean

from bandit_py.core import events as e
from bandit_py.core.governor.arms import OWN_FADE
from bandit_py.core.ledger.measures import Movement
from bandit_py.core.ledger.state import FLAT_DECAY, STAKE, Ledger, LeverState, MeasureState, Sign

_WORDS = {1: "better", 0: "within the noise", -1: "worse"}


def fold_ledger(ledger: Ledger, event: e.LedgerEvent) -> None:
    if isinstance(event, e.MeasureRemoved | e.LeverRemoved | e.LeverThawed | e.LeverPulled):
        ledger.draws = {}
    match event:
        case e.MeasureAdded(measure=measure):
            ledger.measures[measure.name] = MeasureState(measure)
        case e.MeasureRemoved():
            ledger.measures.pop(event.name, None)
            ledger.forget_before(event.name)
        case e.LeverAdded(lever=lever):
            ledger.levers[lever.name] = LeverState(lever)
        case e.LeverRemoved():
            ledger.levers.pop(event.name, None)
            ledger.pulls = {n: pull for n, pull in ledger.pulls.items() if pull.lever != event.name}
        case e.LeverFrozen() if bet := ledger.levers.get(event.name):
            bet.frozen = event.reason
        case e.LeverThawed() if bet := ledger.levers.get(event.name):
            bet.frozen, bet.lone_gains, bet.flats = None, 0, 0
        case e.LeversDrawn():
            ledger.draws = dict(event.draws)
        case e.ProposalMade():
            ledger.proposal = event.proposal
        case e.MeasureRead() if gauge := ledger.measures.get(event.name):
            gauge.tried_at, gauge.problem = event.time, event.problem
            if event.values:
                gauge.take(event.values, event.time)
        case e.LeverPulled():
            _fold_pull(ledger, event)


def _fold_pull(ledger: Ledger, event: e.LeverPulled) -> None:
    ledger.pulls.pop(event.by_card, None)
    moves = {name: move for name, move in event.moves.items() if name in ledger.measures}
    for name in event.problems.keys() & ledger.measures.keys():
        ledger.measures[name].problem = event.problems[name]
    for name, move in moves.items():
        if not ledger.measures[name].measure.every_seconds:
            ledger.measures[name].take(move.before, event.time)
        ledger.measures[name].take(move.after, event.time)
        ledger.forget_before(name)  # One move of outside data pays one pull, not all that overlap.
    signs = {name: ledger.measures[name].sign(move) for name, move in moves.items()}
    witnesses = {name: _witnesses(ledger, name, signs) for name in signs}
    if (bet := ledger.levers.get(event.name)) and (own := bet.lever.measure) in signs:
        line = _tell(event.by_card, own, moves[own], signs[own], witnesses[own])
        _credit_lever(bet, signs[own], witnesses[own], line)
    for name, sign in signs.items():
        if sign and (others := [s for s, _ in witnesses[name].values() if s]):
            claim = ledger.measures[name].claim
            is_contradicted = -sign in others
            claim.settle(STAKE * len(others), is_contradicted)
            claim.agreed += not is_contradicted
            claim.contradicted += is_contradicted
            claim.note(_tell(event.by_card, name, moves[name], sign, witnesses[name]))


def _witnesses(ledger: Ledger, name: str, signs: dict[str, Sign]) -> dict[str, tuple[Sign, float]]:
    """Each other source speaks once, with its worst news and the standing of that measure."""
    own, heard = ledger.measures[name].measure.source.casefold(), dict[str, tuple[Sign, float]]()
    for other in sorted(signs, key=lambda other: (signs[other] == 0, signs[other])):
        gauge = ledger.measures[other]
        heard.setdefault(gauge.measure.source.casefold(), (signs[other], gauge.claim.standing))
    return {source: word for source, word in heard.items() if source != own}


def _credit_lever(
    bet: LeverState, sign: Sign, witnesses: dict[str, tuple[Sign, float]], line: str
) -> None:
    """The bucket brigade: each witness passes on credit in step with its own standing."""
    claim, is_win = bet.claim, sign > 0
    backers = [standing for said, standing in witnesses.values() if said > 0]
    is_contradicted = sign < 0 or any(said < 0 for said, _ in witnesses.values())
    if sign or is_contradicted:
        claim.settle(sum(STAKE * (1 + standing) for standing in backers), is_contradicted)
    else:
        claim.standing *= FLAT_DECAY
    claim.agreed, claim.contradicted = claim.agreed + is_win, claim.contradicted + (sign < 0)
    claim.note(line)
    bet.wins, bet.losses = bet.wins * OWN_FADE + is_win, bet.losses * OWN_FADE + (not is_win)
    bet.pulls, bet.flats = bet.pulls + 1, 0 if is_win else bet.flats + 1
    if is_win and witnesses:
        bet.lone_gains = 0 if backers else bet.lone_gains + 1


def _tell(
    card: int, name: str, move: Movement, sign: Sign, witnesses: dict[str, tuple[Sign, float]]
) -> str:
    others = "".join(f"; {source}: {_WORDS[said]}" for source, (said, _) in witnesses.items())
    change = f"{fmean(move.before):.6g} → {fmean(move.after):.6g}"
    return f"card {card}: {name} {change}, {_WORDS[sign]}{others}"

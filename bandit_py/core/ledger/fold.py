"""Applies the events of measures and levers to the ledger."""

from statistics import fmean
from typing import NamedTuple

from bandit_py.core import events as e
from bandit_py.core.governor.arms import OWN_FADE
from bandit_py.core.ledger.measures import Movement
from bandit_py.core.ledger.state import (
    CREDIT_PER_WITNESS,
    FLAT_DECAY,
    Claim,
    Ledger,
    LeverState,
    MeasureState,
    Sign,
)

_SIGN_WORDS = {1: "better", 0: "within the noise", -1: "worse"}


class _Witness(NamedTuple):
    """A measure from another source, which can confirm or contradict a change."""

    source: str
    sign: Sign  # How it moved.
    standing: float  # How far it is trusted, from 0 to 1.


def fold_ledger(ledger: Ledger, event: e.LedgerEvent) -> None:
    """Change the ledger, in place, by one event."""
    if isinstance(event, e.MeasureRemoved | e.LeverRemoved | e.LeverThawed | e.LeverPulled):
        ledger.draws = {}
    match event:
        case e.MeasureAdded(measure=measure):
            ledger.measures[measure.name] = MeasureState(measure)
        case e.MeasureRemoved():
            ledger.measures.pop(event.name, None)
            ledger.forget_baselines(event.name)
        case e.LeverAdded(lever=lever):
            ledger.levers[lever.name] = LeverState(lever)
        case e.LeverRemoved():
            ledger.levers.pop(event.name, None)
            ledger.pulls = {
                card: pull for card, pull in ledger.pulls.items() if pull.lever != event.name
            }
        case e.LeverFrozen() if event.name in ledger.levers:
            ledger.levers[event.name].frozen = event.reason
        case e.LeverThawed() if event.name in ledger.levers:
            ledger.levers[event.name].thaw()
        case e.LeversDrawn():
            ledger.draws = dict(event.draws)
        case e.ProposalMade():
            ledger.proposal = event.proposal
        case e.MeasureRead() if event.name in ledger.measures:
            _fold_reading(ledger.measures[event.name], event)
        case e.LeverPulled():
            _fold_pull(ledger, event)


def _fold_reading(measure: MeasureState, event: e.MeasureRead) -> None:
    """Record one attempt to read a measure: its values, or why it gave none."""
    measure.tried_at = event.time
    measure.problem = event.problem
    if event.values:
        measure.add_reading(event.values, event.time)


def _fold_pull(ledger: Ledger, event: e.LeverPulled) -> None:
    """Record the readings around a lever's card, and score the lever and the measures by them."""
    ledger.pulls.pop(event.by_card, None)
    for name in event.problems.keys() & ledger.measures.keys():
        ledger.measures[name].problem = event.problems[name]
    moves = {name: move for name, move in event.moves.items() if name in ledger.measures}
    for name, move in moves.items():
        _add_readings(ledger.measures[name], move, event.time)
        # One change in outside data is credited to one pull, and not to all that overlap.
        ledger.forget_baselines(name)

    signs = {name: ledger.measures[name].sign(move) for name, move in moves.items()}
    witnesses = {name: _witnesses(ledger, name, signs) for name in signs}

    def evidence(name: str) -> str:
        return _describe_move(event.by_card, name, moves[name], signs[name], witnesses[name])

    lever = ledger.levers.get(event.name)
    if lever and lever.lever.measure in signs:
        own = lever.lever.measure
        _score_lever_claim(lever.claim, signs[own], witnesses[own])
        lever.claim.add_evidence(evidence(own))
        _count_pull(lever, signs[own], witnesses[own])
    for name, sign in signs.items():
        moved = [witness for witness in witnesses[name] if witness.sign]
        if sign and moved:
            claim = ledger.measures[name].claim
            _score_measure_claim(claim, sign, moved)
            claim.add_evidence(evidence(name))


def _add_readings(measure: MeasureState, move: Movement, time: float) -> None:
    """Add the readings around a landing. A measure on a schedule has the earlier one already."""
    if not measure.measure.every_seconds:
        measure.add_reading(move.before, time)
    measure.add_reading(move.after, time)


def _witnesses(ledger: Ledger, name: str, signs: dict[str, Sign]) -> list[_Witness]:
    """Return one witness for each source other than that of the measure `name`.

    A source is represented by a measure that got worse, or else by one that got better.
    """
    by_source: dict[str, _Witness] = {}
    for other in sorted(signs, key=lambda other: (signs[other] == 0, signs[other])):
        state = ledger.measures[other]
        source = state.measure.source.casefold()
        by_source.setdefault(source, _Witness(source, signs[other], state.claim.standing))
    del by_source[ledger.measures[name].measure.source.casefold()]
    return list(by_source.values())


def _score_lever_claim(claim: Claim, sign: Sign, witnesses: list[_Witness]) -> None:
    """Raise or lower the trust in a lever whose own measure moved by `sign`.

    Each witness that also got better passes on credit in step with the trust in it, as in a
    classifier system's bucket brigade.
    """
    if sign < 0 or any(witness.sign < 0 for witness in witnesses):
        claim.contradict()
    elif sign > 0:
        better = [witness for witness in witnesses if witness.sign > 0]
        claim.credit(sum(CREDIT_PER_WITNESS * (1 + witness.standing) for witness in better))
    else:
        claim.standing *= FLAT_DECAY
    if sign > 0:
        claim.agreed += 1
    elif sign < 0:
        claim.contradicted += 1


def _count_pull(lever: LeverState, sign: Sign, witnesses: list[_Witness]) -> None:
    """Count a pull as a win or a loss, for the draws and for finding dead or gamed levers."""
    lever.pulls += 1
    lever.wins *= OWN_FADE
    lever.losses *= OWN_FADE
    if sign <= 0:
        lever.losses += 1
        lever.flats += 1
        return
    lever.wins += 1
    lever.flats = 0
    if any(witness.sign > 0 for witness in witnesses):
        lever.lone_gains = 0
    elif witnesses:
        lever.lone_gains += 1


def _score_measure_claim(claim: Claim, sign: Sign, moved: list[_Witness]) -> None:
    """Lower the trust in a measure if any witness moved the other way, and otherwise raise it."""
    if any(witness.sign == -sign for witness in moved):
        claim.contradict()
        claim.contradicted += 1
    else:
        claim.credit(CREDIT_PER_WITNESS * len(moved))
        claim.agreed += 1


def _describe_move(
    card: int, name: str, move: Movement, sign: Sign, witnesses: list[_Witness]
) -> str:
    """Return a line of evidence: how a card moved the measure `name`, and how the others moved."""
    others = "".join(f"; {witness.source}: {_SIGN_WORDS[witness.sign]}" for witness in witnesses)
    change = f"{fmean(move.before):.6g} → {fmean(move.after):.6g}"
    return f"card {card}: {name} {change}, {_SIGN_WORDS[sign]}{others}"

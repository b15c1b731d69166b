"""The daemon's work that is no card's step. One chore of each name runs at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

from bandit_py.core.state import State


@dataclass(frozen=True)
class Chore:
    name: str
    subject: str = ""


def due_chores(state: State, now: float) -> Iterator[Chore]:
    if not state.pause:
        yield from _readings(state, now)


def _readings(state: State, now: float) -> Iterator[Chore]:
    """Outside data needs one period to show what a landing did."""
    ledger = state.ledger
    for card, pull in ledger.pulls.items():
        bet = ledger.bets.get(pull.lever)
        gauge = ledger.gauges.get(bet.lever.measure) if bet else None
        if now >= pull.landed_at + ((gauge and gauge.measure.every_seconds) or 0):
            yield Chore("survey", str(card))
    for name, gauge in ledger.gauges.items():
        if (period := gauge.measure.every_seconds) and now >= gauge.tried_at + period:
            yield Chore("measure", name)

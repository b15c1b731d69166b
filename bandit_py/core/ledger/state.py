"""The confidence ledger: what the readings say of each measure and each lever."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Literal

from bandit_py.core.ledger.measures import Lever, Measure, Movement, Proposal, Values, squares

ESTABLISHED_AT = 0.95
CORROBORATED_STANDING = 0.45
STAKE = 0.3  # Of the way to full standing, for one witness.
MAX_CREDIT = 0.5  # From one pull, however large its move and however many its witnesses.
FLAT_DECAY, CONTRADICTED_DECAY = 0.8, 0.5
DEAD_AFTER_FLATS = 6
FROZEN_AFTER_LONE_GAINS = 5
KEPT_READINGS, KEPT_EVIDENCE = 60, 8
# How often a real lever's moves are for the better. A useless one's are so half the time.
_REAL_RATES = (0.7, 0.9, 0.99)

Sign = Literal[-1, 0, 1]


@dataclass(slots=True)
class Claim:
    standing: float = 0
    agreed: int = 0
    contradicted: int = 0
    evidence: list[str] = field(default_factory=list)

    def settle(self, credit: float, is_contradicted: bool) -> None:
        if is_contradicted:
            self.standing *= CONTRADICTED_DECAY
        else:
            self.standing += min(credit, MAX_CREDIT) * (1 - self.standing)

    def note(self, line: str) -> None:
        self.evidence = [*self.evidence, line][-KEPT_EVIDENCE:]

    @property
    def probability(self) -> float:
        """By Ville's inequality, luck ever reaches p here at most 1 - p of the time."""
        logs = (
            self.agreed * math.log(2 * rate) + self.contradicted * math.log(2 - 2 * rate)
            for rate in _REAL_RATES
        )
        return 1 - 1 / max(fmean(math.exp(min(log, 50)) for log in logs), 1)

    @property
    def status(self) -> str:
        if self.probability >= ESTABLISHED_AT:
            return "established"
        if self.standing >= CORROBORATED_STANDING:
            return "corroborated"
        return "tested" if self.evidence else "provisional"


@dataclass(slots=True)
class MeasureState:
    """A measure, and the claim that it tells the truth."""

    measure: Measure
    claim: Claim = field(default_factory=Claim)
    history: list[tuple[float, float]] = field(default_factory=list)  # Times and means.
    latest: Values = ()
    tried_at: float = 0
    problem: str | None = None
    squares: float = 0
    freedom: int = 0

    @property
    def noise(self) -> float:
        """The standard deviation of one reading."""
        return math.sqrt(self.squares / self.freedom) if self.freedom else 0

    def take(self, values: Values, time: float) -> None:
        self.squares = self.squares + squares(values)
        self.freedom, self.latest, self.problem = self.freedom + len(values) - 1, values, None
        self.history = [*self.history, (time, fmean(values))][-KEPT_READINGS:]

    def sign(self, move: Movement) -> Sign:
        gain = self.measure.gain(fmean(move.before), fmean(move.after))
        error = self.noise * math.sqrt(1 / len(move.before) + 1 / len(move.after))
        student = 1.96 + 3.4 / max(self.freedom, 1)  # Near t for 95%, from 4 degrees of freedom.
        if abs(gain) <= max(student * error, 1e-12 * abs(move.before[0])):
            return 0
        return 1 if gain > 0 else -1


@dataclass(slots=True)
class LeverState:
    """A lever, and the claim that it moves its measure."""

    lever: Lever
    claim: Claim = field(default_factory=Claim)
    pulls: int = 0
    wins: float = 0
    losses: float = 0
    flats: int = 0  # In a row.
    lone_gains: int = 0  # Since an independent measure last gained with it.
    frozen: str | None = None

    @property
    def status(self) -> str:
        is_dead = self.flats >= DEAD_AFTER_FLATS and self.wins < 0.15 * (self.wins + self.losses)
        return "frozen" if self.frozen else "dead" if is_dead else self.claim.status


@dataclass(slots=True)
class LeverPull:
    """A lever's card that has landed, and is yet to be measured."""

    lever: str
    commit: str
    landed_at: float
    before: dict[str, Values]  # Of the measures that are read on a schedule.


@dataclass(slots=True)
class Ledger:
    measures: dict[str, MeasureState] = field(default_factory=dict)
    levers: dict[str, LeverState] = field(default_factory=dict)
    pulls: dict[int, LeverPull] = field(default_factory=dict)  # By card.
    draws: dict[str, float] = field(default_factory=dict)  # Good until a lever's card begins.
    proposal: Proposal | None = None

    @property
    def phase(self) -> Literal["bootstrap", "governor"]:
        is_sure = any(g.claim.standing >= CORROBORATED_STANDING for g in self.measures.values())
        pulled = sum(bet.pulls > 0 for bet in self.levers.values())
        return "governor" if is_sure and pulled >= 2 else "bootstrap"

    def land(self, card: int, lever: str, commit: str, time: float) -> None:
        timed = {
            n: g.latest for n, g in self.measures.items() if g.measure.every_seconds and g.latest
        }
        self.pulls[card] = LeverPull(lever, commit, time, timed)

    def due_measures(self, now: float) -> list[Measure]:
        return [
            gauge.measure
            for gauge in self.measures.values()
            if (period := gauge.measure.every_seconds) and now >= gauge.tried_at + period
        ]

    def forget_before(self, measure: str) -> None:
        for pull in self.pulls.values():
            pull.before.pop(measure, None)

    def holds(self, measure: Measure) -> bool:
        """It may have been removed, or replaced, while it was being read."""
        return measure.name in self.measures and self.measures[measure.name].measure == measure

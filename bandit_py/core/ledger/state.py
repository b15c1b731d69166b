"""The confidence ledger: what the readings say of each measure and each lever."""

import math
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal

from bandit_py.core.ledger.measures import Lever, Measure, Movement, Proposal, Values

ESTABLISHED_AT = 0.95
CORROBORATED_STANDING = 0.45
CREDIT_PER_WITNESS = 0.3  # The share of the way to full standing.
MAX_CREDIT = 0.5  # From one pull, however large its move and however many its witnesses.
FLAT_DECAY = 0.8
CONTRADICTED_DECAY = 0.5
DEAD_AFTER_FLATS = 6
DEAD_BELOW_WIN_RATE = 0.15
FROZEN_AFTER_LONE_GAINS = 5
KEPT_READINGS = 60
KEPT_EVIDENCE = 8
# How often a real lever's moves are for the better. A useless one's are so half the time.
_REAL_RATES = (0.7, 0.9, 0.99)

Sign = Literal[-1, 0, 1]  # A measure got worse, stayed within its noise, or got better.


def _empty_list() -> list[Any]:
    """Return a new list. Pydantic inspects a default's factory, and is slow to inspect `list`."""
    return []


@dataclass(slots=True)
class Claim:
    """The evidence that a measure tells the truth, or that a lever works."""

    standing: float = 0  # How far it is trusted, from 0 to 1.
    agreed: int = 0  # The pulls that spoke for it.
    contradicted: int = 0  # The pulls that spoke against it.
    evidence: list[str] = field(default_factory=_empty_list)  # A line on each of the latest pulls.

    def credit(self, share: float) -> None:
        """Raise the standing by this share of its distance from 1, up to a limit."""
        self.standing += min(share, MAX_CREDIT) * (1 - self.standing)

    def contradict(self) -> None:
        """Lower the standing, because a reading spoke against the claim."""
        self.standing *= CONTRADICTED_DECAY

    def add_evidence(self, line: str) -> None:
        """Add a line of evidence, and keep only the latest few."""
        self.evidence = [*self.evidence, line][-KEPT_EVIDENCE:]

    @property
    def probability(self) -> float:
        """Return how sure it is, from 0 to 1, that the agreements are more than luck.

        By Ville's inequality, luck ever reaches p here at most 1 - p of the time.
        """
        log_ratios = (
            self.agreed * math.log(2 * rate) + self.contradicted * math.log(2 - 2 * rate)
            for rate in _REAL_RATES
        )
        likelihood_ratio = fmean(math.exp(min(log_ratio, 50)) for log_ratio in log_ratios)
        return 1 - 1 / max(likelihood_ratio, 1)

    @property
    def status(self) -> str:
        """Return "provisional", "tested", "corroborated" or "established", as evidence grows."""
        if self.probability >= ESTABLISHED_AT:
            return "established"
        if self.standing >= CORROBORATED_STANDING:
            return "corroborated"
        return "tested" if self.evidence else "provisional"


@dataclass(slots=True)
class MeasureState:
    """A measure, its readings, and the claim that it tells the truth."""

    measure: Measure
    claim: Claim = field(default_factory=Claim)
    history: list[tuple[float, float]] = field(default_factory=_empty_list)  # Times and means.
    latest: Values = ()
    tried_at: float = 0
    problem: str | None = None  # Why the latest try gave no reading.
    squares: float = 0  # The sum of each value's squared distance from its reading's mean.
    freedom: int = 0  # The degrees of freedom of `squares`.

    @property
    def noise(self) -> float:
        """Return the standard deviation of one value, pooled over all readings."""
        return math.sqrt(self.squares / self.freedom) if self.freedom else 0

    def add_reading(self, values: Values, time: float) -> None:
        """Add the repeated values of one reading to the history, and to the estimate of noise."""
        mean = fmean(values)
        self.squares += sum((value - mean) ** 2 for value in values)
        self.freedom += len(values) - 1
        self.latest = values
        self.problem = None
        self.history = [*self.history, (time, mean)][-KEPT_READINGS:]

    def sign(self, move: Movement) -> Sign:
        """Return 1 if the measure got better, -1 if worse, and 0 if noise explains the change."""
        gain = self.measure.gain(fmean(move.before), fmean(move.after))
        error = self.noise * math.sqrt(1 / len(move.before) + 1 / len(move.after))
        student = 1.96 + 3.4 / max(self.freedom, 1)  # Near t for 95%, from 4 degrees of freedom.
        if abs(gain) <= max(student * error, 1e-12 * abs(move.before[0])):
            return 0
        return 1 if gain > 0 else -1


@dataclass(slots=True)
class LeverState:
    """A lever, its record, and the claim that it moves its measure."""

    lever: Lever
    claim: Claim = field(default_factory=Claim)
    pulls: int = 0
    wins: float = 0  # The pulls that made its measure better. Older ones count for less.
    losses: float = 0  # All other pulls, faded in the same way.
    flats: int = 0  # The pulls in a row that did not make its measure better.
    lone_gains: int = 0  # The wins since an independent measure last got better with it.
    frozen: str | None = None  # Why it is frozen.

    @property
    def status(self) -> str:
        """Return "frozen", "dead" if it has long stopped helping, or else its claim's status."""
        if self.frozen:
            return "frozen"
        wins_rarely = self.wins < DEAD_BELOW_WIN_RATE * (self.wins + self.losses)
        if self.flats >= DEAD_AFTER_FLATS and wins_rarely:
            return "dead"
        return self.claim.status

    def thaw(self) -> None:
        """Bring a frozen or dead lever back, and restart the counts that stopped it."""
        self.frozen = None
        self.lone_gains = 0
        self.flats = 0


@dataclass(slots=True)
class LeverPull:
    """A lever's card that has landed, and is yet to be measured."""

    lever: str
    commit: str
    landed_at: float
    before: dict[str, Values]  # The baselines of the measures that are read on a schedule.


@dataclass(slots=True)
class Ledger:
    """All measures and levers by name, with the landings that are yet to be measured."""

    measures: dict[str, MeasureState] = field(default_factory=dict)
    levers: dict[str, LeverState] = field(default_factory=dict)
    pulls: dict[int, LeverPull] = field(default_factory=dict)  # By card.
    draws: dict[str, float] = field(default_factory=dict)  # Good until a lever's card begins.
    proposal: Proposal | None = None

    @property
    def phase(self) -> Literal["bootstrap", "governor"]:
        """Return "governor" once a measure is corroborated and two levers have been pulled."""
        standings = (state.claim.standing for state in self.measures.values())
        is_corroborated = any(standing >= CORROBORATED_STANDING for standing in standings)
        pulled = [lever for lever in self.levers.values() if lever.pulls]
        return "governor" if is_corroborated and len(pulled) >= 2 else "bootstrap"

    def add_pull(self, card: int, lever: str, commit: str, time: float) -> None:
        """Note that a lever's card has landed, with the scheduled measures' latest readings."""
        baselines = {
            name: state.latest
            for name, state in self.measures.items()
            if state.measure.every_seconds and state.latest
        }
        self.pulls[card] = LeverPull(lever, commit, time, baselines)

    def due_measures(self, now: float) -> list[Measure]:
        """Return the measures that are read on a schedule and whose period has passed."""
        return [
            state.measure
            for state in self.measures.values()
            if state.measure.every_seconds and now >= state.tried_at + state.measure.every_seconds
        ]

    def forget_baselines(self, measure: str) -> None:
        """Drop this measure's earlier reading from every pull that is yet to be measured."""
        for pull in self.pulls.values():
            pull.before.pop(measure, None)

    def has_measure(self, measure: Measure) -> bool:
        """Tell whether the ledger still has this measure, which may have changed during a read."""
        return measure.name in self.measures and self.measures[measure.name].measure == measure

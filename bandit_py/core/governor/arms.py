"""Keeps the wins, losses and costs of each arm, which is one agent in the actor's pool."""

from dataclasses import dataclass, field
from typing import Literal

from bandit_py.core.record import Record

STAGES = ("first try", "second try", "later tries")
# Each turn fades all evidence a little, so that a neglected arm is looked at again, and its own
# arm's more, so that one which gets worse is soon found out. Half-lives: about 1,400 and 140.
FADE = 0.9995
OWN_FADE = 0.995

TurnOutcome = Literal["passed", "blocked", "failed", "faked"]
WINS_AND_LOSSES: dict[TurnOutcome | None, tuple[float, float]] = {
    None: (0, 0),
    "passed": (1, 0),
    "blocked": (0, 0.5),
    "failed": (0, 1),
    "faked": (0, 2),
}


class Offer(Record):
    """One arm's chance of success and cost per turn, as a draw saw them."""

    arm: str
    chance: float
    cost_usd: float | None = None


class Draw(Record):
    """Why a round got its actor. The offers are ranked, and the first was taken."""

    stage: int
    rule: Literal["new", "thrift", "worth", "only"]
    offers: tuple[Offer, ...]
    passed_over: tuple[str, ...] = ()

    @property
    def arm(self) -> str:
        """Return the name of the arm that was taken."""
        return self.offers[0].arm


@dataclass(slots=True)
class Arm:
    """The record of one agent in the pool. Wins and losses are by stage, and fade with time."""

    wins: list[float] = field(default_factory=lambda: [0.0] * len(STAGES))
    losses: list[float] = field(default_factory=lambda: [0.0] * len(STAGES))
    faded_cost: float = 0
    faded_priced: float = 0  # The number of turns in `faded_cost`.
    draws: int = 0
    pulls: int = 0
    unpriced: int = 0
    landed: int = 0
    spent_usd: float = 0

    @property
    def cost_usd(self) -> float | None:
        """Return the mean cost of a turn, weighted to recent ones, or None if none is known."""
        return self.faded_cost / self.faded_priced if self.faded_priced else None


def record_turn(arms: dict[str, Arm], name: str, stage: int, cost_usd: float | None) -> None:
    """Count a finished turn and its cost for the arm `name`, and fade all older evidence."""
    for other in arms.values():
        other.wins = [wins * FADE for wins in other.wins]
        other.losses = [losses * FADE for losses in other.losses]
    arm = arms.setdefault(name, Arm())
    arm.wins[stage] *= OWN_FADE
    arm.losses[stage] *= OWN_FADE
    arm.pulls += 1
    if cost_usd is None:
        arm.unpriced += 1
    else:
        arm.spent_usd += cost_usd
        arm.faded_cost = arm.faded_cost * OWN_FADE + cost_usd
        arm.faded_priced = arm.faded_priced * OWN_FADE + 1


def record_extra_cost(arm: Arm, cost_usd: float) -> None:
    """Add to the cost of the arm's latest turn, without counting another turn."""
    arm.spent_usd += cost_usd
    arm.faded_cost += cost_usd


def record_outcome(
    arm: Arm, stage: int, outcome: TurnOutcome | None, was: TurnOutcome | None = None
) -> None:
    """Add a turn's outcome to an arm's wins and losses, and take back the one that it `was`.

    A later event, such as a revert, can change the outcome of the same turn.
    """
    wins, losses = WINS_AND_LOSSES[outcome]
    old_wins, old_losses = WINS_AND_LOSSES[was]
    arm.wins[stage] = max(arm.wins[stage] + wins - old_wins, 0)
    arm.losses[stage] = max(arm.losses[stage] + losses - old_losses, 0)


def record_try(
    arms: dict[str, Arm], name: str, stage: int, outcome: TurnOutcome, cost_usd: float | None
) -> None:
    """Record a whole try of the arm `name` at once: its draw, its cost and its outcome.

    This is for results that come from a table or an eval, and not from a card.
    """
    record_turn(arms, name, stage, cost_usd)
    record_outcome(arms[name], stage, outcome)
    arms[name].draws += 1
    if outcome == "passed":
        arms[name].landed += 1

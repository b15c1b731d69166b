"""What is known of each actor in the pool: a fold of its rounds' results."""

from dataclasses import dataclass, field
from typing import Literal

from bandit_py.core.record import Record

STAGES = ("first try", "second try", "later tries")
# Each lesson fades all evidence a little, so that a neglected arm is looked at again, and its own
# arm's more, so that one which gets worse is soon found out. Half-lives: about 1,400 and 140.
FADE = 0.9995
OWN_FADE = 0.995

Outcome = Literal["passed", "blocked", "failed", "faked"]
WINS_AND_LOSSES: dict[Outcome | None, tuple[float, float]] = {
    None: (0, 0),
    "passed": (1, 0),
    "blocked": (0, 0.5),
    "failed": (0, 1),
    "faked": (0, 2),
}


class Offer(Record):
    """One arm in one draw."""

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
        return self.offers[0].arm


@dataclass(slots=True)
class Arm:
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
        return self.faded_cost / self.faded_priced if self.faded_priced else None


def pay(arms: dict[str, Arm], name: str, stage: int, cost_usd: float | None) -> None:
    """A turn has finished."""
    for other in arms.values():
        other.wins, other.losses = [w * FADE for w in other.wins], [x * FADE for x in other.losses]
    arm = arms.setdefault(name, Arm())
    arm.wins[stage], arm.losses[stage] = arm.wins[stage] * OWN_FADE, arm.losses[stage] * OWN_FADE
    arm.pulls, arm.unpriced = arm.pulls + 1, arm.unpriced + (cost_usd is None)
    if cost_usd is not None:
        arm.spent_usd += cost_usd
        arm.faded_cost = arm.faded_cost * OWN_FADE + cost_usd
        arm.faded_priced = arm.faded_priced * OWN_FADE + 1


def score(arm: Arm, stage: int, outcome: Outcome | None, was: Outcome | None = None) -> None:
    """A later outcome of the same turn, such as a revert, takes the place of the earlier one."""
    (wins, losses), (old_wins, old_losses) = WINS_AND_LOSSES[outcome], WINS_AND_LOSSES[was]
    arm.wins[stage] = max(arm.wins[stage] + wins - old_wins, 0)
    arm.losses[stage] = max(arm.losses[stage] + losses - old_losses, 0)


def learn(
    arms: dict[str, Arm], name: str, stage: int, outcome: Outcome, cost_usd: float | None
) -> None:
    """A whole try at once, from a table or an eval."""
    pay(arms, name, stage, cost_usd)
    score(arms[name], stage, outcome)
    arms[name].draws += 1
    arms[name].landed += outcome == "passed"

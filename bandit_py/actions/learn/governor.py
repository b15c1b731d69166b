"""Shows what the governor believes, and what it would have done with a table of outcomes."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from bandit_py.core.config.settings import Lean
from bandit_py.core.errors import FactoryError
from bandit_py.core.governor.arms import STAGES, Arm
from bandit_py.core.ledger.describe import sparkline
from bandit_py.core.state import State
from bandit_py.core.text import count
from bandit_py.learning.governor import beliefs
from bandit_py.learning.governor_replay import Replayed, Table, read_table, replay
from bandit_py.learning.thompson import Belief, lever_beliefs
from bandit_py.store.files import decode, read_file

MAX_TABLE_BYTES = 50_000_000


@dataclass(frozen=True)
class Posterior:
    """A belief about a chance of success, ready to print."""

    label: str
    mean: float
    interval: tuple[float, float]
    plot: str
    evidence: float  # In tries, faded.

    def __str__(self) -> str:
        return f"{self.label:<12} 0 {self.plot} 1  {self.figures}"

    @property
    def figures(self) -> str:
        """Return the mean and its interval, as percentages."""
        low, high = self.interval
        return f"{self.mean:4.0%} ({low:.0%} to {high:.0%})"


@dataclass(frozen=True)
class ArmView:
    """One arm's record and the beliefs about it, ready to print."""

    name: str
    pulls: int
    landed: int
    cost_per_landed: float | None
    posteriors: list[Posterior]

    def __str__(self) -> str:
        return f"{self.name}: {self.record}"

    @property
    def tried(self) -> list[Posterior]:
        """Return the beliefs for the stages that the arm was tried at, or else for the first."""
        return [stage for stage in self.posteriors if stage.evidence] or self.posteriors[:1]

    @property
    def record(self) -> str:
        """Return the arm's pulls, landed cards and cost per landed card, in words."""
        cost = self.cost_per_landed
        price = "cost per landed card unknown" if cost is None else f"${cost:.3g} per landed card"
        return f"{count(self.pulls, 'pull')}, {self.landed} landed, {price}"


def pool_arms(state: State) -> dict[str, Arm]:
    """Return what is known of each arm by name, with the pool's arms that were never tried."""
    return {arm.label: Arm() for arm in state.settings.pool} | state.arms


def arm_views(arms: Mapping[str, Arm]) -> list[ArmView]:
    """Return each arm's record and beliefs, ready to print."""
    if not arms:
        return []
    views = []
    for name, own in beliefs(arms).items():
        arm = arms[name]
        tries = (wins + losses for wins, losses in zip(arm.wins, arm.losses, strict=True))
        cost = arm.spent_usd / arm.landed if arm.landed > 0 and not arm.unpriced else None
        posteriors = list(map(_posterior, STAGES, own, tries))
        views.append(ArmView(name, arm.pulls, arm.landed, cost, posteriors))
    return views


def arm_beliefs(arms: Mapping[str, Arm]) -> dict[str, dict[str, Belief]]:
    """Return the whole distribution of each arm's chance of success, by arm and then by stage."""
    found = beliefs(arms) if arms else {}
    return {name: dict(zip(STAGES, own, strict=True)) for name, own in found.items()}


def lever_posteriors(state: State) -> list[Posterior]:
    """Return the belief that each lever's next pull pays, ready to print."""
    found = lever_beliefs(state.ledger).items()
    return [_posterior(name, belief, state.ledger.levers[name].pulls) for name, belief in found]


def replay_table(path: Path, seed: int, lean: Lean, false_pass_rate: float) -> Replayed:
    """Run the governor over the table of outcomes in this file."""
    if not 0 <= false_pass_rate <= 1:
        raise FactoryError(
            f"--false-passes is {false_pass_rate:g}. Give a share from 0 to 1, such as 0.1."
        )
    return replay(load_table(path), seed, lean, false_pass_rate)


def load_table(path: Path) -> Table:
    """Read a CSV file of task,arm,solved,cost_usd."""
    if (content := read_file(path, MAX_TABLE_BYTES)) is None:
        raise FactoryError(f"{path} is not a file. Name a table of task,arm,solved,cost_usd.")
    return read_table(decode(content, str(path)), str(path))


def _posterior(label: str, belief: Belief, tries: float) -> Posterior:
    """Return a belief's mean, interval and small plot."""
    return Posterior(label, belief.mean, belief.interval(), sparkline(belief.shape(), 0), tries)

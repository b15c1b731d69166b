"""Thompson sampling: beliefs about chances, and draws from them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bandit_py.core.ledger.state import Ledger

Array = NDArray[np.float64]
Random = np.random.Generator

# Plain Thompson sampling explores more than pays over hundreds of cards, so a draw counts each
# piece of evidence twice.
SHARPNESS = 2
LEVER_PRIOR = (1, 2)
_GRID = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True)
class Belief:
    """What is believed of a chance of success, as a Beta distribution."""

    alpha: float
    beta: float

    @property
    def mean(self) -> float:
        """Return the expected chance."""
        return self.alpha / (self.alpha + self.beta)

    def draw(self, random: Random, sharpness: float = SHARPNESS) -> float:
        """Return a random chance from the belief, with its evidence counted `sharpness` times."""
        return float(random.beta(sharpness * self.alpha, sharpness * self.beta))

    def interval(self, mass: float = 0.9) -> tuple[float, float]:
        """Return the central range that holds this share of the belief."""
        low, high = np.interp([0.5 - mass / 2, 0.5 + mass / 2], self._density().cumsum(), _GRID)
        return float(low), float(high)

    def shape(self, bins: int = 20) -> list[float]:
        """Return the share of the belief in each of `bins` equal ranges from 0 to 1."""
        return [float(part.sum()) for part in np.array_split(self._density(), bins)]

    def _density(self) -> Array:
        """Return the belief's probabilities on a fine grid from 0 to 1."""
        logs = (self.alpha - 1) * np.log(_GRID) + (self.beta - 1) * np.log1p(-_GRID)
        density: Array = np.exp(logs - logs.max())
        density /= density.sum()
        return density


def lever_beliefs(ledger: Ledger) -> dict[str, Belief]:
    """Return the belief that each lever's next pull pays, by name."""
    alpha, beta = LEVER_PRIOR
    return {name: Belief(alpha + b.wins, beta + b.losses) for name, b in ledger.levers.items()}


def draw_levers(ledger: Ledger, random: Random) -> dict[str, float]:
    """Draw a chance for each lever. A dead or frozen one gets 0."""
    draws: dict[str, float] = {}
    for name, belief in lever_beliefs(ledger).items():
        is_out = ledger.levers[name].status in ("dead", "frozen")
        draws[name] = 0 if is_out else round(belief.draw(random), 4)
    return draws

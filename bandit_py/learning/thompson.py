"""The one Thompson-sampling core: beliefs about chances, and draws from them."""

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
    """A Beta distribution."""

    alpha: float
    beta: float

    @property
    def mean(self) -> float:
        return self.alpha / (self.alpha + self.beta)

    def draw(self, random: Random, sharpness: float = SHARPNESS) -> float:
        return float(random.beta(sharpness * self.alpha, sharpness * self.beta))

    def interval(self, mass: float = 0.9) -> tuple[float, float]:
        low, high = np.interp([0.5 - mass / 2, 0.5 + mass / 2], self._density().cumsum(), _GRID)
        return float(low), float(high)

    def shape(self, bins: int = 20) -> list[float]:
        return [float(part.sum()) for part in np.array_split(self._density(), bins)]

    def _density(self) -> Array:
        logs = (self.alpha - 1) * np.log(_GRID) + (self.beta - 1) * np.log1p(-_GRID)
        density: Array = np.exp(logs - logs.max())
        density /= density.sum()
        return density


def lever_beliefs(ledger: Ledger) -> dict[str, Belief]:
    alpha, beta = LEVER_PRIOR
    return {name: Belief(alpha + b.wins, beta + b.losses) for name, b in ledger.levers.items()}


def draw_levers(ledger: Ledger, random: Random) -> dict[str, float]:
    """A dead or frozen lever draws nothing."""
    is_out = {name: bet.status in ("dead", "frozen") for name, bet in ledger.levers.items()}
    beliefs = lever_beliefs(ledger).items()
    return {name: 0 if is_out[name] else round(b.draw(random), 4) for name, b in beliefs}

"""Chooses a round's actor, so that cheap arms take what they can do and dear ones get the rest."""

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from bandit_py.core.config.settings import Lean
from bandit_py.core.governor.arms import STAGES, Arm, Draw, Offer
from bandit_py.learning.thompson import SHARPNESS, Array, Belief, Random

# Money is counted in turns of the dearest arm, so that nothing here depends on a price level.
CARD_WORTH: dict[Lean, float] = {"cheap": 2, "balanced": 4, "sure": 40}
SURE_SHARPNESS = 8  # Leaning toward sure, a last round is seldom spent on exploring.
ROUND_WORTH = 0.05  # Even a free try uses up a round.
# Priors, in log-odds: a dearer model is likelier to be a stronger one.
SKILL_PER_LOG_PRICE = 0.4
SKILL_PRECISION = 3
STAGE_PRECISION = 0.25
# How many tries the prior is worth at one stage, and how many more the other stages can lend it.
PRIOR_TRIES = 8
MAX_LENT_TRIES = 40
FIT_ROUNDS = 4
MAX_NEW_DRAWS = 5  # An arm is new until it has finished a turn, unless it never does.


def choose(
    arms: Mapping[str, Arm],
    open_arms: Sequence[str],
    stage: int,
    is_last: bool,
    lean: Lean,
    random: Random,
) -> Draw:
    """Draw an arm: by success per dollar for an early try, and by net worth for the last."""
    stage = min(stage, len(STAGES) - 1)
    chances = beliefs(arms)
    costs = dict(zip(arms, _costs(arms), strict=True))
    dearest = max(costs.values())
    ranked = []
    sharpness = SURE_SHARPNESS if is_last and lean == "sure" else SHARPNESS
    for name in open_arms:
        arm = arms[name]
        chance = chances[name][stage].draw(random, sharpness)
        turns = arm.faded_priced + 1
        cost = costs[name]
        if arm.faded_priced:
            cost *= random.gamma(turns) / turns
        share = cost / dearest
        merit = chance * CARD_WORTH[lean] - share if is_last else chance / (share + ROUND_WORTH)
        price = None if arm.cost_usd is None else round(float(cost), 6)
        offer = Offer(arm=name, chance=round(chance, 3), cost_usd=price)
        newness = 0 if arm.pulls else max(MAX_NEW_DRAWS - arm.draws, 0)
        ranked.append((newness, merit, offer))
    ranked.sort(key=lambda entry: entry[:2], reverse=True)
    is_new = ranked[0][0] > 0
    return Draw(
        stage=stage,
        rule=_rule_used(len(ranked), is_new, is_last),
        offers=tuple(offer for _, _, offer in ranked),
        passed_over=tuple(name for name in arms if name not in open_arms),
    )


def _rule_used(
    offers: int, is_new: bool, is_last: bool
) -> Literal["only", "new", "worth", "thrift"]:
    """Return the log's name for the rule that chose the arm."""
    if offers == 1:
        return "only"
    if is_new:
        return "new"
    return "worth" if is_last else "thrift"


def beliefs(arms: Mapping[str, Arm]) -> dict[str, list[Belief]]:
    """Return each arm's chance of success at each stage. Its other stages inform the prior."""
    wins = np.array([arm.wins for arm in arms.values()])
    losses = np.array([arm.losses for arm in arms.values()])
    tries = wins + losses
    expected = _fit(wins, tries, np.log(_costs(arms)))
    elsewhere = tries.sum(axis=1, keepdims=True) - tries
    weight = PRIOR_TRIES + MAX_LENT_TRIES * elsewhere / (elsewhere + MAX_LENT_TRIES)
    alpha = (wins + weight * expected).tolist()
    beta = (losses + weight * (1 - expected)).tolist()
    return {name: list(map(Belief, alpha[row], beta[row])) for row, name in enumerate(arms)}


def _fit(wins: Array, tries: Array, log_costs: Array) -> Array:
    """Return the chances of a logistic model, in which arms have skill and stages difficulty."""
    count, stages = wins.shape
    design = np.hstack([np.eye(count).repeat(stages, axis=0), np.tile(np.eye(stages), (count, 1))])
    prior = np.r_[SKILL_PER_LOG_PRICE * (log_costs - log_costs.mean()), np.zeros(stages)]
    precision = np.r_[np.full(count, SKILL_PRECISION), np.full(stages, STAGE_PRECISION)]
    weights = np.zeros(count + stages)
    for _ in range(FIT_ROUNDS):
        chance = 1 / (1 + np.exp(-design @ weights))
        slope = design.T @ (wins.ravel() - tries.ravel() * chance) - precision * (weights - prior)
        curve = (design.T * (tries.ravel() * chance * (1 - chance))) @ design + np.diag(precision)
        weights += np.linalg.solve(curve, slope)
    fitted: Array = 1 / (1 + np.exp(-design @ weights))
    return fitted.reshape(count, stages)


def _costs(arms: Mapping[str, Arm]) -> Array:
    """Return each arm's cost for a turn. Unknown counts as the dearest, and free as 1% of that."""
    dearest = max((arm.cost_usd or 0 for arm in arms.values()), default=0) or 1
    known = [dearest if arm.cost_usd is None else arm.cost_usd for arm in arms.values()]
    return np.maximum(known, dearest / 100)

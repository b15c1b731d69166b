"""The policy, in seeded simulations of arms whose true chances are known."""

from collections import Counter

import numpy as np
import pytest

from bandit_py.core.governor.arms import Arm, record_try
from bandit_py.learning.governor import MAX_NEW_DRAWS, beliefs, choose
from bandit_py.learning.governor_replay import replay


def play(arms, truth, turns, random, is_last=False, lean="balanced"):
    """`truth` holds each arm's chance and cost. Returns how often each was drawn."""
    drawn = Counter()
    for _ in range(turns):
        name = choose(arms, list(truth), 0, is_last, lean, random).arm
        chance, cost = truth[name]
        record_try(arms, name, 0, "passed" if random.random() < chance else "failed", cost)
        drawn[name] += 1
    return drawn


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_better_arm_and_follows_a_change(seed):
    arms, random = {"a": Arm(), "b": Arm()}, np.random.default_rng(seed)
    for better, truth in [
        ("b", {"a": (0.4, 1), "b": (0.75, 1)}),
        ("a", {"a": (0.75, 1), "b": (0.25, 1)}),
    ]:
        play(arms, truth, 250, random)
        assert play(arms, truth, 50, random)[better] >= 42


@pytest.mark.parametrize(
    ("is_last", "lean", "winner"),
    [(False, "sure", "small"), (True, "cheap", "small"), (True, "sure", "large")],
)
def test_the_lean_decides_the_last_round(is_last, lean, winner):
    arms, truth = {"small": Arm(), "large": Arm()}, {"small": (0.55, 0.1), "large": (0.8, 1)}
    drawn = play(arms, truth, 150, np.random.default_rng(0), is_last, lean)
    assert drawn[winner] > 2 * (150 - drawn[winner])


def test_unknown_cost_is_not_free():
    arms = {"small": Arm(), "large": Arm(), "silent": Arm()}
    truth = {"small": (0.6, 0.1), "large": (0.6, 1), "silent": (0.6, None)}
    assert play(arms, truth, 100, np.random.default_rng(0))["silent"] <= 3


def test_a_new_arm_is_tried_until_it_finishes_a_turn_but_not_for_ever():
    arms, random = {"old": Arm(), "new": Arm()}, np.random.default_rng(0)
    play(arms, {"old": (1, 0.1)}, 100, random)
    rules = []
    for _ in range(MAX_NEW_DRAWS + 1):
        draw = choose(arms, list(arms), 0, False, "balanced", random)
        rules.append((draw.arm, draw.rule))
        arms[draw.arm].draws += 1
    assert rules[:-1] == [("new", "new")] * MAX_NEW_DRAWS
    assert rules[-1][1] == "thrift"


def test_a_retry_is_learned_apart():
    arms = {"quick": Arm(), "deep": Arm()}
    for _ in range(60):
        for name, good_stage in (("quick", 0), ("deep", 1)):
            record_try(arms, name, good_stage, "passed", 1)
            record_try(arms, name, 1 - good_stage, "failed", 1)
    quick, deep = beliefs(arms).values()
    assert quick[0].mean > 0.7 > 0.3 > deep[0].mean
    assert deep[1].mean > 0.7 > 0.3 > quick[1].mean


def test_a_replay_beats_the_best_model_at_any_price_level():
    models = {"tiny": (0.1, 0.03), "small": (0.55, 0.05), "mid": (0.6, 0.4), "large": (0.75, 1)}
    random = np.random.default_rng(0)
    table = {
        str(task): {n: (hardness + random.normal(0, 0.1) < p, c) for n, (p, c) in models.items()}
        for task, hardness in enumerate(random.random(200))
    }
    best, run = np.mean([row["large"][0] for row in table.values()]), replay(table, 0, "sure")
    assert run.solved >= best
    assert run.cost_per_task < 0.75 * models["large"][1]
    dear = {t: {n: (won, c * 64) for n, (won, c) in row.items()} for t, row in table.items()}
    assert replay(dear, 0, "sure").solved == run.solved


def test_a_replay_makes_three_tries_at_most_and_none_twice():
    hopeless = {"task": dict.fromkeys("abcde", (False, 1))}
    assert sorted(arm.pulls for arm in replay(hopeless, 0, "cheap").arms.values()) == [
        0,
        0,
        1,
        1,
        1,
    ]

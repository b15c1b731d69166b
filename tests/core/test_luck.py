"""The arithmetic that tells a fix from luck, tried on seeded coin tosses."""

import random

import pytest

from bandit_py.core.luck import MAX_RUNS, RunCounts, chance_of_luck, rule_on_runs

UNFIXED = 0.25


def run_check(dice, failure_rate, repeat):
    for number in range(1, repeat + 1):
        if dice.random() < failure_rate:
            return RunCounts(number, 1)
    return RunCounts(repeat, 0)


def gate(dice, candidate_rate, repeat, gate_number=1, base=None, base_rate=UNFIXED):
    """Return the ruling, or "red", and the runs in all. It remembers nothing of earlier gates."""
    candidate = run_check(dice, candidate_rate, repeat)
    base = base or run_check(dice, base_rate, repeat)
    while not candidate.reds:
        ruling = rule_on_runs(base, candidate, repeat > 1, gate_number)
        if ruling == "run-base":
            base += run_check(dice, base_rate, repeat)
        elif ruling == "run-candidate":
            candidate += run_check(dice, candidate_rate, repeat)
        else:
            return ruling, base.runs + candidate.runs
    return "red", base.runs + candidate.runs


@pytest.mark.parametrize("repeat", [1, 3])
def test_fixing_nothing_is_seldom_proven_in_any_of_twenty_gates(repeat):
    dice = random.Random(repeat)
    proven = sum(
        any(gate(dice, UNFIXED, repeat, number)[0] == "fixed" for number in range(1, 21))
        for _ in range(1500)
    )
    assert proven < 15


@pytest.mark.parametrize("gate_number", [1, 10])
def test_a_true_fix_is_proven_though_the_base_began_with_three_greens(gate_number):
    dice = random.Random(gate_number)
    rulings = [gate(dice, 0, 3, gate_number, RunCounts(3, 0))[0] for _ in range(300)]
    assert rulings.count("fixed") > 285


@pytest.mark.parametrize(("gate_number", "runs"), [(1, 5), (2, 6), (3, 6), (4, 7)])
def test_a_steady_check_takes_few_runs(gate_number, runs):
    assert gate(random.Random(0), 0, 1, gate_number, base_rate=1) == ("fixed", runs)


def test_a_green_base_is_searched_only_if_the_check_is_said_to_be_flaky():
    assert gate(random.Random(0), 0, 1, base_rate=0) == ("never-red", 2)
    assert gate(random.Random(0), 0, 2, base_rate=0) == ("never-red", 22)


def test_a_failure_that_never_comes_back_is_given_up_early():
    ruling, runs = gate(random.Random(0), 0, 1, base=RunCounts(1, 1), base_rate=0)
    assert ruling == "undecided"
    assert runs < MAX_RUNS


def test_a_candidate_that_was_once_red_is_not_taken_for_steady():
    assert rule_on_runs(RunCounts(4, 4), RunCounts(2, 1), False, 1) == "run-candidate"
    assert rule_on_runs(RunCounts(8, 8), RunCounts(8, 1), False, 1) == "fixed"


def test_the_chance_is_that_of_fishers_tea_tasting():
    assert chance_of_luck(RunCounts(4, 4), RunCounts(4, 0)) == 1 / 70
    assert chance_of_luck(RunCounts(4, 3), RunCounts(4, 1)) == 17 / 70

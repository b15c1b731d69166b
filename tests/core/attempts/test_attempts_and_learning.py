"""What the governor, the graders' record and the refiner learn from a card with attempts."""

import pytest

from bandit_py.actions.steer.answer import answer
from bandit_py.core import events as e
from bandit_py.core.attempts.history import without_other_attempts
from bandit_py.core.cards.verdict_accuracy import judgements
from bandit_py.core.events.strength import Probe
from bandit_py.core.time_and_money import split_into_parts
from tests.core.attempts.scripted import Scripted
from tests.core.attempts.test_attempt_rules import RED, RIVALS

SURVIVED = {"probes": (Probe(path="a.py", line=1, text="It was broken.", noticed=False),)}
POOL = [{"agent": name} for name in "abc"]


def test_each_attempt_draws_another_arm_which_is_credited_for_it_alone():
    board = Scripted({"lines": 1}, RED, {}, pool=POOL, rounds=1).run()
    draws = [step.draw.arm for step in board.card.history(e.StepStarted) if step.draw]
    arms = [board.state.arms[name] for name in draws]
    assert sorted(draws) == ["a", "b", "c"]
    records = [(bool(sum(arm.wins)), bool(sum(arm.losses)), arm.landed) for arm in arms]
    assert records == [(True, False, 1), (False, True, 0), (True, False, 0)]


def test_a_red_with_borrowed_tests_counts_against_nobody():
    board = Scripted(SURVIVED | {"lines": 1}, SURVIVED, pool=POOL).run(until="adopt")
    board.append(board.ending(board.card))
    assert board.card.attempts.stage == "borrowing"
    board.versions[1] = RED
    assert board.run().winner() == 1
    assert not any(sum(arm.losses) for arm in board.state.arms.values())
    assert [ending.signs for ending in board.state.refiner.endings] == [{}]


@pytest.mark.parametrize("winner", [1, 2])
def test_a_verdict_is_held_against_its_own_attempt_and_an_answer_refutes_none(winner):
    board = Scripted(*RIVALS, reading="unsettled").run()
    answer(board, 1, str(winner))
    found = [(each.sequel, each.was_right) for each in judgements(board.run().card)]
    assert found.pop(winner - 1) == ("it landed", True)
    assert found == [("its attempt was set aside", None)]


def test_luck_counts_the_gates_of_all_attempts():
    board = Scripted({}, {}).run(until="compare")
    assert without_other_attempts(board.card).gates == 2


def test_the_time_of_all_attempts_adds_up():
    card = Scripted(*RIVALS, reading=2).run().card
    parts = split_into_parts([card], (), 0, card.events[-1].time)
    assert {("step", "compare"), ("step", "settle"), ("step", "adopt")} <= parts.keys()
    assert (
        sum(part.seconds for part in parts.values()) == card.events[-1].time - card.events[0].time
    )

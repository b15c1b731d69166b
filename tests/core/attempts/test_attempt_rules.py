"""How many attempts a card gets, and which of them lands."""

from itertools import permutations

import pytest

from bandit_py.actions.steer.answer import answer
from bandit_py.core import events as e
from bandit_py.core.cards.replies import read_reply
from bandit_py.core.events.strength import Concern, Probe
from tests.core.attempts.scripted import Scripted

CONCERN = {"concerns": (Concern(kind="skipped", text="A test is skipped."),)}
NOTICED = {"probes": (Probe(path="a.py", line=1, text="It was broken.", noticed=True),)}
RED = {"cause": "it is red", "evidence": None}
RIVALS = ({"fixes": "ab"}, {"fixes": "ac"})
LONE_STEPS = ["work", "gate", "grade", "stack", "recheck", "land"]
# The winner, and those that it beats.
RANKINGS = {
    "passes their tests": ({"fixes": "ab", "lines": 90} | CONCERN, {"fixes": "a"}, {"fixes": "b"}),
    "needs no approval": (CONCERN, {"guarded": ("test.py",)}),
    "has fewer concerns": ({"lines": 90}, CONCERN | NOTICED),
    "noticed more probes": (NOTICED | {"lines": 90}, {}),
    "is smaller": ({"lines": 4}, {}),
    "is green": ({"lines": 90}, RED),
    "passed its grading": ({"lines": 90}, {"verdict": "fail"}),
}


@pytest.mark.parametrize("versions", RANKINGS.values(), ids=RANKINGS)
def test_the_best_lands_in_any_order_and_nobody_is_asked(versions):
    for order in permutations(versions):
        board = Scripted(*order, rounds=1).run()
        assert board.winner() == order.index(versions[0]) + 1
        assert "settle" not in board.started()


def test_a_card_with_one_attempt_takes_the_steps_and_events_of_any_card():
    board = Scripted({"evidence": "held"}).run()
    assert board.started() == LONE_STEPS
    assert len(board.card.events) == 1 + 2 * len(LONE_STEPS)


@pytest.mark.parametrize(
    ("first", "count"),
    [
        ({}, 1),
        ({"confidence": 0.9}, 1),
        ({"evidence": "proven", "confidence": 0.2}, 1),
        ({"evidence": "held"}, 2),
        ({"evidence": "none"}, 2),
        (CONCERN, 2),
        ({"confidence": 0.5}, 2),
        ({"verdict": "uncertain"}, 2),
    ],
)
def test_auto_adds_one_attempt_and_only_in_doubt(first, count):
    board = Scripted(first, first, attempts="auto").run()
    assert board.started().count("work") == count


def test_a_proof_stops_the_rest():
    assert Scripted({"evidence": "proven"}, {}, {}).run().started() == LONE_STEPS
    board = Scripted(RED, {"evidence": "proven"}, {}, rounds=1).run()
    assert (board.winner(), board.started().count("work")) == (2, 2)


@pytest.mark.parametrize(("budget", "count"), [(3, 1), (5, 2), (6, 3)])
def test_an_attempt_starts_only_if_the_cards_budget_can_pay_for_it(budget, count):
    board = Scripted({}, {}, {}, card_budget_usd=budget).run()
    assert (board.winner(), board.card.charged.cost_usd) == (1, 2 * count)


def test_a_budget_that_ends_the_second_attempt_lets_the_first_land():
    board = Scripted({}, RED, card_budget_usd=4).run()
    assert (board.winner(), board.card.attempts.ended[2].outcome) == (1, "stopped")


@pytest.mark.parametrize(("reading", "winner", "rounds"), [(1, 1, 2), (2, 2, 2), ("both", 1, 3)])
def test_the_grader_settles_a_dispute(reading, winner, rounds):
    board = Scripted(*RIVALS, reading=reading).run()
    assert (board.winner(), board.card.rounds) == (winner, rounds)
    assert not board.card.history(e.CardHeld)


@pytest.mark.parametrize("reading", ["unsettled", None, 7])
@pytest.mark.parametrize(
    ("typed", "winner", "rounds"), [("2", 2, 2), ("2, and log it", 2, 3), ("Neither.", 1, 3)]
)
def test_a_person_is_asked_once_and_words_cost_a_round(reading, typed, winner, rounds):
    board = Scripted(*RIVALS, reading=reading).run()
    assert board.card.hold.command == "factory answer 1 NUMBER"
    answer(board, 1, typed)
    board.run()
    assert (board.winner(), board.card.rounds) == (winner, rounds)
    assert len(board.card.history(e.CardHeld)) == 1


@pytest.mark.parametrize(
    ("line", "reading"),
    [
        ("READING: 2", 2),
        ("**READING:** Attempt 2", 2),
        ("READING: `2`.", 2),
        ("READING: #2 (the card says lower case)", 2),
        ("READING: Both", "both"),
        ("READING: unsettled - the card is silent", "unsettled"),
        ("READING: 1 or 2", None),
        ("READING: 1 | 2 | both | unsettled", None),
        ("READING: <number>", None),
        ("Reading: 2 files", None),
    ],
)
def test_a_graders_reading(line, reading):
    assert read_reply(f"I read both.\n\n{line}\n").reading == reading

"""When a card that came back is graded only on what changed."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.concerns import grader_notes
from bandit_py.core.cards.passed_grade import passed_before_return
from tests.core.cards.test_dialogue import APPROVED, card_after, gate, grade, turn, work

ROUND = work() + gate()
RETURNED = [e.CardReturned(card=1, cause="it conflicts")]
PASSED = ROUND + grade("pass") + RETURNED
ONE_OF_TWO = turn("grade", "reviewer", None, 1, verdict="fail") + grade("pass")
HISTORIES = {
    "it passed and came back": (PASSED, True),
    "it came back twice": (PASSED + PASSED, True),
    "it never came back": (ROUND + grade("pass"), False),
    "a person overruled the grader": (ROUND + grade("uncertain") + APPROVED + RETURNED, False),
    "one reviewer failed it": (ROUND + ONE_OF_TWO + APPROVED + RETURNED, False),
    "its resolution failed": (PASSED + ROUND + grade("fail"), False),
    "a person asked for more": ([*PASSED, e.CardRetried(card=1, note="Also this.")], False),
}


@pytest.mark.parametrize("name", HISTORIES)
def test_a_pass_holds_only_for_what_every_grader_passed(name):
    history, holds = HISTORIES[name]
    assert (passed_before_return(card_after(history + ROUND)) is not None) == holds


@pytest.mark.parametrize(
    ("later", "notes"),
    [
        (ROUND + grade("pass", notes=("New.", "Old.")), ["Old.", "New."]),
        (ROUND + grade("pass") + RETURNED + ROUND + grade("pass"), ["Old."]),
        (ROUND + APPROVED, ["Old."]),
        (ROUND + grade("fail") + ROUND + grade("pass"), []),
        ([e.CardRetried(card=1, note="Another way."), *ROUND, *grade("pass")], []),
    ],
)
def test_notes_outlast_a_return_but_not_new_work(later, notes):
    history = ROUND + grade("pass", notes=("Old.",)) + RETURNED + later
    assert grader_notes(card_after(history)) == notes

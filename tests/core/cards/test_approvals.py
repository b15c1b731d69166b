"""What an earlier approval still covers, and when two reviewers stand in for the person."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.dialogue import next_step
from bandit_py.core.cards.moves import Land, Start
from bandit_py.core.cards.test_changes import accepted_by, unexpected_edits
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.lasting import BrokenCheck
from bandit_py.core.events.results import GateResult
from tests.core.cards.test_dialogue import (
    APPROVED,
    CREW,
    GRADE,
    WORK,
    Rule,
    card_after,
    gate,
    grade,
    message,
    turn,
    work,
)

DECLARED = work(test_change="The rule changed.")
PASS = grade("pass")
RETURNED = [e.CardReturned(card=1, cause="it conflicts")]
TEST = {"guarded": ("test",), "expectations": ("test",)}
BROKEN = BrokenCheck(card=9, name="check 1")
OTHER = BrokenCheck(card=8, name="check 1")
EDITED = BrokenCheck(card=9, name="check 1", needs_edits=True, edits=("check.sh",))
REVIEW = {"review": True}
BY_REVIEWERS = {"test_changes": "reviewers"}


def again(new, first, later=None, between=RETURNED):
    """Return the history of work that is approved, comes back, and is gated with `new` files."""
    second = gate(new_since_approval=new, **(first if later is None else later))
    return DECLARED + gate(**first) + PASS + APPROVED + between + work() + second


def asked(*verdicts, **facts):
    history = DECLARED + gate("shown", **(TEST | facts))
    for chair, verdict in enumerate(verdicts):
        history += turn("grade", "reviewer", "test_change", chair, verdict=verdict)
    return history


def reviewed(history, expected, **spec):
    return Rule(history, expected, spec, BY_REVIEWERS)


def ask(chair):
    return Start(1, "grade", "reviewer", occasion="test_change", chair=chair)


RULES = {
    "the same change lands": Rule(again((), TEST), Land(), REVIEW),
    "the same change is mended if it is red": Rule(
        again((), {}, {"cause": "red"}), Start(1, "triage", "grader")
    ),
    "other code is graded": Rule(again(("code",), TEST), GRADE),
    "the same edits are not asked again": Rule(again(("code",), TEST) + PASS, Land()),
    "changed edits are": Rule(again(("test",), TEST) + PASS, "guarded_files"),
    "so are edits that it did not need before": Rule(
        again(("code",), {}, TEST) + PASS, "guarded_files"
    ),
    "so is what cannot be compared": Rule(again(None, TEST) + PASS, "guarded_files"),
    "the factory's own files follow the rule": Rule(
        again(("code",), {"own_files": (".bandit/a",)}) + PASS, Land()
    ),
    "a review covers no other code": Rule(
        again(("code",), TEST) + PASS, "landing_approval", REVIEW
    ),
    "a note ends the approval of the whole": Rule(
        again((), TEST, between=[e.CardRetried(card=1, note="More.")]) + PASS,
        "landing_approval",
        REVIEW,
    ),
    "so does a message": Rule(again((), TEST, between=message("actor")), GRADE),
    "but not that of the edits": Rule(again((), TEST, between=message("actor")) + PASS, Land()),
    "the same break is not asked again": Rule(
        again(("code",), {"breaks": (BROKEN,)}) + PASS, Land()
    ),
    "a further break is": Rule(
        again((), {"breaks": (BROKEN,)}, {"breaks": (BROKEN, OTHER)}) + PASS, "lasting_checks"
    ),
    "so is another edit to a check": Rule(
        again(("check.sh",), {"breaks": (EDITED,)}) + PASS, "lasting_checks"
    ),
    "by default no reviewer is asked": Rule(asked(), GRADE),
    "the first reviewer is asked": reviewed(asked(), ask(0)),
    "again after no verdict": reviewed(asked(None), ask(0)),
    "then the second": reviewed(asked("fail"), ask(1)),
    "accepted edits are still graded": reviewed(asked("pass", "pass"), GRADE),
    "and land": reviewed(asked("pass", "pass") + PASS, Land()),
    "two refusals are a round": reviewed(asked("fail", "fail"), WORK),
    "a split is for a person": reviewed(asked("pass", "fail") + PASS, "guarded_files"),
    "so is doubt": reviewed(asked("uncertain", "pass") + PASS, "guarded_files"),
    "so is the runner": reviewed(asked(guarded=("test", "conftest.py")) + PASS, "guarded_files"),
    "so are the factory's files": reviewed(asked(own_files=(".bandit/a",)) + PASS, "own_files"),
    "so is a lasting check": reviewed(asked(breaks=(BROKEN,)) + PASS, "lasting_checks"),
    "so is a card for review": reviewed(asked() + PASS, "guarded_files", review=True),
    "a new round is reviewed afresh": reviewed(asked("pass", "pass") + asked(), ask(0)),
}


@pytest.mark.parametrize("name", RULES)
def test_the_next_step(name):
    rule = RULES[name]
    move = next_step(card_after(rule.history, **rule.spec), Settings(**rule.settings), CREW)
    assert (move.code if isinstance(move, e.CardHeld) else move) == rule.expected


def test_a_second_hold_names_only_what_is_new():
    history = again(("new",), TEST, {"guarded": ("test", "new")}) + PASS
    assert next_step(card_after(history), Settings(), CREW).reason == (
        "The checks pass only with its edits to new: The rule changed. "
        "You approved an earlier version, and this is new: new. Verdict: pass (the grader)."
    )


def test_a_new_edit_needs_a_new_declaration():
    before = DECLARED + gate(**TEST) + PASS + APPROVED + RETURNED
    result = GateResult(base="b", commit="c", guarded=("test", "new"), new_since_approval=("new",))
    assert unexpected_edits(card_after(before + work()), result, is_landing=False) == ["new"]
    assert unexpected_edits(card_after(before + DECLARED), result, is_landing=False) == []


def test_a_landing_may_need_only_what_the_reviewers_accepted():
    card = card_after(asked("pass", "pass") + PASS)
    result = GateResult(base="b", commit="c", **TEST)
    assert accepted_by(card) == "two reviewers"
    assert unexpected_edits(card, result, is_landing=True) == []
    assert unexpected_edits(card, result.with_guarded(("new",)), is_landing=True) == ["new"]

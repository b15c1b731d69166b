"""Which landed cards' checks are in force, through the real fold."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.events.lasting import BrokenCheck, LastingProof
from bandit_py.core.lasting.checks import (
    guarding,
    in_force,
    mentions_any,
    names_of,
)
from bandit_py.core.schedule.jobs import Job, due_jobs
from tests.core.test_governor_rewards import Scenario

FIRST = BrokenCheck(card=2, name="check 1")
BOTH = [(2, "check 1"), (2, "hidden check 1")]


class Board(Scenario):
    """Card 2 has landed as `two`, with a check and a hidden check."""

    def __init__(self, **fields):
        super().__init__()
        self.add(checks=("true",), holdouts=("blob",), **fields)
        self.land_lasting("two")

    def land_lasting(self, commit):
        self.step("land", None, e.CardLanded, commit=commit, lasting=LastingProof(commit=commit))

    def keys(self, target="main"):
        return [check.key for check in in_force(self.state, target)]

    def is_due(self):
        return Job("lasting", "main") in due_jobs(self.state, self.now)

    def checked(self, *broken, seen=None):
        seen = seen or self.state.seq
        self.append(e.LastingChecked(branch="main", tip="two", seen=seen, broken=broken))

    def break_first(self, approved):
        self.add()
        self.work()
        self.gate(breaks=(FIRST,))
        if approved:
            head = self.state.cards[self.card].attempt.work.head
            self.append(e.CardApproved(card=self.card, head=head))


def test_checks_bind_their_own_target_unless_the_card_is_once():
    assert Board().keys() == BOTH
    assert Board().keys("other") == []
    assert Board(once=True).keys() == []


def test_a_landing_of_an_earlier_release_binds_nothing():
    board = Scenario()
    board.add(checks=("true",))
    board.land()
    assert in_force(board.state, "main") == []
    assert not board.state.lasting.unchecked


def test_reopening_retires_them_until_the_card_lands_again():
    board = Board()
    board.append(e.CardRetried(card=2))
    assert board.keys() == []
    board.land_lasting("again")
    assert board.keys() == BOTH


def test_a_lost_commit_retires_them_until_it_is_found():
    board = Board()
    board.append(e.CommitLost(card=2, commit="two"))
    assert board.keys() == []
    board.append(e.CommitFound(card=2, commit="two", holder="rebased"))
    assert {check.commit for check in in_force(board.state, "main")} == {"rebased"}


def test_a_revert_is_not_bound_by_them_and_retires_them():
    board = Board()
    board.add(reverts="two", reverts_card=2)
    assert guarding(board.state, board.state.cards[3]) == ()
    board.land("undone")
    assert board.keys() == []


@pytest.mark.parametrize(("approved", "left"), [(True, BOTH[1:]), (False, BOTH)])
def test_only_a_persons_approval_retires_a_broken_check(approved, left):
    board = Board()
    board.break_first(approved)
    assert board.keys() == BOTH
    board.land("three")
    assert board.keys() == left


def test_an_approval_covers_only_the_breaks_that_were_shown():
    board = Board()
    board.break_first(approved=True)
    board.gate(breaks=(FIRST, BrokenCheck(card=2, name="hidden check 1")))
    assert board.state.cards[3].attempt.approval.breaks == (FIRST,)


def test_a_check_that_a_commit_has_broken_holds_up_no_card():
    board = Board()
    blamed = BrokenCheck(card=2, name="check 1", commit="by hand")
    board.checked(blamed, BrokenCheck(card=2, name="hidden check 1"))
    assert [check.key for check in guarding(board.state, board.state.cards[1])] == BOTH[1:]


def test_each_state_of_the_target_is_checked_once():
    board = Board()
    assert board.is_due()
    board.checked()
    board.append(e.TargetChecked(branch="main", tip="two"))
    assert not board.is_due()
    before = board.state.seq
    board.append(e.TargetChecked(branch="main", tip="by hand"))
    board.checked(seen=before)
    assert board.is_due()


def test_nothing_is_checked_while_a_step_runs():
    board = Board()
    board.append(e.StepStarted(card=1, step="gate", token="t", round=1))
    assert not board.is_due()


@pytest.mark.parametrize(
    ("command", "is_shared"),
    [
        ("grep -q clamp src/pkg/calc.py", True),
        ("cd src && python -c 'import pkg.calc'", True),
        ("mypy ./src/pkg/", True),
        ("go test ./src/...", True),
        ("wc -l src/pkg/*.py", True),
        ("pytest tests/test_new.py::test_a", True),
        ("pytest tests", False),
        ("ruff check .", False),
        ("pytest tests/test_calc.py", False),
    ],
)
def test_a_command_shares_a_file_that_it_names(command, is_shared):
    names = names_of(["src/pkg/calc.py", "tests/test_new.py"], old={"src/pkg/calc.py"})
    assert mentions_any(command, names) == is_shared

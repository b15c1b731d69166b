"""What a person says makes a pass due, is learned once, and is judged in a trial."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec
from bandit_py.core.refiner.edits import FileChange, FileVersion, RefinerEdit
from bandit_py.core.refiner.failure_signatures import CardEnding
from bandit_py.core.refiner.feedback import FEEDBACK, feedback_of
from bandit_py.core.refiner.trials import finished_trials
from bandit_py.core.state import State
from tests.core.test_refiner import PATH, add


def new_card(state, **fields):
    number = state.card_count + 1
    spec = Spec(title="A card", onto="main", **fields)
    add(state, e.CardCreated(card=number, spec=spec, branch=f"b{number}"))
    return number


def land(state, cards, note=None):
    """Land new cards, each after a retry with the note, and return the retries' numbers."""
    retries = []
    for _ in range(cards):
        number = new_card(state)
        add(state, e.CardRetried(card=number, note=note))
        retries.append(state.seq)
        state.refiner.add_ending(CardEnding(card=number, began=state.seq, landed=True, signs={}))
    return retries


def learn(state, events, status):
    change = FileChange(path=PATH, before=FileVersion(), after=FileVersion(blob="new"))
    edit = RefinerEdit(
        id=1, signature=FEEDBACK, events=events, reason="", changes=(change,), status=status
    )
    add(state, e.RefinerPassed(seen=state.seq, edits=(edit,)))


def shown(state, force=False):
    return list(state.refiner.recurring(force).get(FEEDBACK, ()))


@pytest.mark.parametrize(
    ("event", "counts"),
    [
        (e.CardRetried(card=1, note="Use tabs."), True),
        (e.CardRetried(card=1), False),
        (e.CardRetried(card=1, note=" \n"), False),
        (e.PullRequestReturned(card=1, cause="", keys=(), text="all", requested="part"), True),
        (e.PullRequestReturned(card=1, cause="CI is red", keys=(), text="log"), False),
    ],
)
def test_what_counts_as_feedback(event, counts):
    state = State()
    own = state.cards[new_card(state)]
    handed_down = state.cards[new_card(state, to="child")]
    assert bool(feedback_of(own, event)) == counts
    assert feedback_of(handed_down, event) is None


def test_it_takes_three_cards_and_a_revert_counts_for_the_card_that_it_undoes():
    state = State()
    land(state, 2, "Use tabs.")
    land(state, 1)
    add(state, e.CardRetried(card=1, note="Tabs, I said."))
    new_card(state, reverts="c2", reverts_card=2)
    assert shown(state) == []
    new_card(state, reverts="c3", reverts_card=3)
    assert len(shown(state)) == 5
    assert state.refiner.tally(FEEDBACK).hits == 3


def test_a_cited_note_is_never_shown_again_but_one_that_was_left_is():
    state = State()
    *cited, left = land(state, 4, "Use tabs.")
    learn(state, cited, "rejected")
    assert (shown(state), shown(state, force=True)) == ([], [left])
    later = land(state, 3, "Be brief.")
    assert shown(state) == [left, *later]


@pytest.mark.parametrize(("note", "status"), [(None, "kept"), ("Use tabs.", "rolled back")])
def test_a_lesson_stays_only_if_fewer_cards_need_feedback(note, status):
    state = State()
    learn(state, land(state, 4, "Use tabs."), "on trial")
    land(state, 5, note)
    assert [edit.status for edit in finished_trials(state)] == [status]

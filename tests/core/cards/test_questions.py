"""What follows an actor's `QUESTION` or `NO_CHANGE`."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.dialogue import next_step
from bandit_py.core.cards.questions import (
    MAX_QUESTIONS,
    AskedQuestion,
    asked_questions,
    hold_for_answer,
)
from bandit_py.core.config.settings import Settings
from tests.core.cards.test_dialogue import (
    APPROVED,
    CREW,
    DOUBTFUL,
    GATE,
    GRADE,
    PHASE,
    RED_RUN,
    WORK,
    Land,
    card_after,
    gate,
    red_round,
    strengthen,
    work,
)

RETRIED = [e.CardRetried(card=1)]
NOTHING = work(no_change="It does not reproduce.")


def asked(question="Which?"):
    return [*work(question=question), hold_for_answer(1, "It asks.", question)]


def answered(question="Which?"):
    return [*asked(question), e.CardRetried(card=1, note="2", question=question)]


def move_after(history, **spec):
    return next_step(card_after(history, **spec), Settings(), CREW)


ALL_USED = [event for number in range(MAX_QUESTIONS) for event in answered(f"Is it {number}?")]
RULES = {
    "a question waits": (work(question="Which?"), "question"),
    "so does one about concerns": (DOUBTFUL + strengthen(question="Which?"), "question"),
    "a blocked actor may ask": (work(question="Which?", blocked="Unclear."), "question"),
    "an answer is worked on": (answered(), WORK),
    "with no answer the actor decides": (asked() + RETRIED, WORK),
    "another question waits": (answered() + work(question="Why?"), "question"),
    "a repeat is not put": (answered() + work(question=" which?"), WORK),
    "a second repeat fails": (answered() + work(question="Which?") * 2, "actor_blocked"),
    "one too many is not put": (ALL_USED + work(question="Why?"), WORK),
    "a retry gives fresh questions": (ALL_USED + RETRIED + work(question="Why?"), "question"),
    "no change is gated": (NOTHING, GATE),
    "a change that is proven is graded": (NOTHING + gate("proven"), GRADE),
    "so is an earlier round's work": (red_round() + NOTHING + gate("held"), GRADE),
    "what a person approves lands": (NOTHING + gate("none") + APPROVED + gate("none"), Land()),
}


@pytest.mark.parametrize("name", RULES)
def test_the_next_step(name):
    history, expected = RULES[name]
    move = move_after(history)
    assert (move.code if isinstance(move, e.CardHeld) else move) == expected


def test_a_question_costs_no_round_and_no_second_plan():
    card = card_after(answered())
    assert (card.rounds, card.counters.tries) == (0, 0)
    assert card.attempt.work is not None
    assert next_step(card, Settings(consult="always"), CREW) == WORK
    assert asked_questions(card) == [AskedQuestion("Which?", "2")]


@pytest.mark.parametrize(
    ("result", "verb", "words"),
    [
        (gate("none", empty=True, cause="nothing was changed"), "cancel", "reproduce. If it is"),
        (gate("held", empty=True), "cancel", "reproduce. If it is"),
        (gate("none"), "cancel", "changes that prove nothing"),
        (gate("none", empty=True, cause="it is red", runs=(RED_RUN,)), "retry", "But it is red."),
    ],
    ids=["no check", "a green check", "files changed", "a red check"],
)
def test_no_change_is_held_with_its_reason(result, verb, words):
    hold = move_after(NOTHING + result)
    assert (hold.code, hold.escalated) == ("no_change", False)
    assert hold.command.startswith(f"factory {verb} 1")
    assert "It does not reproduce." in hold.reason
    assert words in hold.reason


def test_a_phase_that_needs_no_change_is_graded():
    assert move_after(NOTHING + gate("held", empty=True), **PHASE) == GRADE


def test_no_change_in_answer_to_concerns_ends_the_card_only_if_the_work_is_undone():
    history = work() + gate("held") + strengthen(no_change="The tests are enough.")
    assert move_after(history + gate("held")) == GRADE
    assert move_after(history + gate("held", empty=True)).code == "no_change"


SCHEDULED = {"trigger": {"kind": "schedule", "source": "s", "key": "k", "text": "A schedule"}}
UNCHANGED = gate("none", empty=True, cause="nothing was changed")


@pytest.mark.parametrize(
    "history",
    [
        NOTHING + UNCHANGED,
        NOTHING + gate("none"),
        work() + UNCHANGED,
        work() + gate("held", empty=True),
    ],
    ids=["it says so", "with stray files", "it changes nothing", "under a green check"],
)
def test_a_scheduled_card_with_nothing_to_do_closes(history):
    assert isinstance(move_after(history, **SCHEDULED), e.CardClosed)
    assert not isinstance(move_after(history), e.CardClosed)


def test_a_scheduled_card_stays_open_for_a_red_check_or_real_work():
    red = gate("none", empty=True, cause="it is red", runs=(RED_RUN,))
    assert move_after(NOTHING + red, **SCHEDULED).code == "no_change"
    assert move_after(work() + red, **SCHEDULED).step == "triage"
    assert move_after(NOTHING + gate("proven"), **SCHEDULED) == GRADE
    assert move_after(work() + gate("held"), **SCHEDULED) == GRADE

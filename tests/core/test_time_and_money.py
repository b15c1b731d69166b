"""Where the report says that the time and the money went."""

from datetime import UTC, datetime

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.events.activities import TimeSpent
from bandit_py.core.events.results import GateResult, Stack
from bandit_py.core.time_and_money import split_into_parts
from bandit_py.core.usage import Usage

GREEN = GateResult(base="a", commit="b")
SPENT = (
    TimeSpent(kind="setup", name="setup", seconds=20),
    TimeSpent(kind="check", name="check 'test'", seconds=60),
)


def at(second, kind, **fields):
    moment = datetime.fromtimestamp(second, UTC).isoformat()
    return kind(card=1, ts=moment, **fields)


def seconds_by_name(*events, since=0, now=1000):
    card = new_card(at(0, e.CardCreated, spec=Spec(title="A card", onto="main"), branch="b"))
    for event in events:
        fold_card(card, event)
    parts = split_into_parts([card], [], since, now)
    return {name: pytest.approx(part.seconds) for (_, name), part in parts.items()}


def gated():
    yield at(10, e.StepStarted, step="gate", token="t", round=1)
    yield at(110, e.GateFinished, step="gate", token="t", result=GREEN, time_spent=SPENT)


def test_each_moment_of_a_card_is_in_one_part():
    stack = Stack(parent="a", commit="c", speculative=False, gated=True)
    assert seconds_by_name(
        *gated(),
        at(110, e.CardHeld, reason="Look.", command="factory approve 1"),
        at(500, e.CardApproved),
        at(530, e.StepStarted, step="stack", token="s", round=1),
        at(531, e.CardStacked, step="stack", token="s", stack=stack),
        at(600, e.StepStarted, step="land", token="l", round=1),
        at(602, e.CardLanded, step="land", token="l"),
    ) == {
        "waiting for a worker": 10,
        "setup": 20,
        "check 'test'": 60,
        "gate": 20,
        "waiting for a person": 390,
        "waiting in the landing queue": 99,
        "stack": 1,
        "land": 2,
    }


def test_only_the_time_since_counts_and_a_running_step_counts_until_now():
    grading = at(110, e.StepStarted, step="grade", token="g", round=1)
    assert seconds_by_name(*gated(), grading, since=60, now=150) == {
        "setup": 10,
        "check 'test'": 30,
        "gate": 10,
        "grade": 40,
    }


def test_turns_are_added_up_by_what_they_were_for():
    work, chat = ("step", "work"), ("errand", "chat")
    turns = [(work, Usage(cost_usd=1)), (chat, Usage()), (work, Usage(cost_usd=0.5))]
    parts = split_into_parts([], turns, 0, 1)
    assert {key: part.usage.cost_usd for key, part in parts.items()} == {work: 1.5, chat: None}

"""What people are shown of a card's attempts, and which of those they may choose."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.attempts.findings import running_attempt
from bandit_py.core.attempts.overview import (
    TABLE_COLUMNS,
    attempt_notes,
    attempt_table,
    table_lines,
)
from bandit_py.core.attempts.views import choosable_attempts, why_not_choosable
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.receipt import pull_request_body
from bandit_py.core.events.results import GateResult, Work
from tests.core.attempts.scripted import Scripted


def card_after(*heads):
    """A card with an ended attempt for each head, and the next attempt under way."""
    card = new_card(e.CardCreated(card=1, spec=Spec(title="A card", onto="main"), branch="b"))
    for number, head in enumerate(heads, 1):
        card.attempt.work = Work(base="base", head=head)
        fold_card(card, e.AttemptEnded(card=1, number=number, outcome="passed", next=number + 1))
    return card


def test_only_an_ended_attempt_with_work_can_be_chosen():
    card = card_after("one", "base")
    assert choosable_attempts(card) == [1]
    assert "changed nothing" in why_not_choosable(card, 2)
    assert "already the work" in why_not_choosable(card, 3)


@pytest.mark.parametrize(
    ("part", "name", "value", "cause"),
    [
        (None, "step", e.StepStarted.model_construct(step="land"), "is landing"),
        (None, "column", "cancelled", "is cancelled"),
        ("delivery", "pull_request", e.PullRequestPushed.model_construct(), "has a pull request"),
        ("delivery", "stays", True, "on its own branch"),
    ],
)
def test_a_choice_is_refused_with_its_cause(part, name, value, cause):
    card = card_after("one")
    setattr(getattr(card, part) if part else card, name, value)
    assert cause in why_not_choosable(card, 1)


def test_a_lone_attempt_is_not_spoken_of():
    assert attempt_table(card_after()) == []
    assert running_attempt(card_after(), Settings()) is None
    assert running_attempt(card_after(), Settings(attempts=2)) == "attempt 1"
    assert running_attempt(card_after("one"), Settings()) == "attempt 2"


def test_a_pull_request_says_why_its_attempt_was_chosen():
    card = card_after("one")
    fold_card(card, e.AttemptChosen(card=1, number=2, by="factory", reason="It is the best."))
    card.attempt.gate = GateResult(base="base", commit="two", green=True)
    assert "Attempt 2 of 2 was chosen. It is the best." in pull_request_body(card, "two")


@pytest.mark.parametrize(("reading", "cost"), [(1, "$2.00"), ("both", "$4.00")])
def test_the_table_has_each_cost_and_says_if_it_predates_a_round(reading, cost):
    card = Scripted({"fixes": "a"}, {"fixes": "b"}, reading=reading, consult="never").run().card
    assert dict(attempt_table(card))["Cost"] == [cost, "$2.00"]
    assert ("before its later rounds" in attempt_notes(card)[-1]) == (reading == "both")


def test_five_long_arms_fit_a_narrow_terminal_whole():
    lines = table_lines([("Arm", ["opencode/provider/a-long-model"] * 5)])
    assert max(map(len, lines)) <= TABLE_COLUMNS
    assert "".join(line.split()[-1] for line in lines) == "opencode/provider/a-long-model"

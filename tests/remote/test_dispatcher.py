"""Which steps leave the daemon, and what of a card goes with them."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Seat
from bandit_py.core.config.temporal import Temporal
from bandit_py.core.events.results import ExamTest, Stack
from bandit_py.core.fold import fold
from bandit_py.core.state import State
from bandit_py.remote.hidden_checks import without_hidden_checks
from bandit_py.remote.queues import kind_of, kinds_taken

EXAM = ExamTest(path="test_secret.py", blob="b" * 64, command="c" * 64)


def board():
    """A plain card, one with a holdout and one with an exam."""
    state = State()
    for number, holdouts in enumerate([(), ("a" * 64,), ()], 1):
        spec = Spec(title="A card", onto="main", holdouts=holdouts)
        fold(state, e.CardCreated(card=number, spec=spec, branch=f"factory/{number}"))
    fold_card(state.cards[3], e.StepStarted(card=3, step="vet", token="t", round=1))
    fold_card(state.cards[3], e.ExamSet(card=3, step="vet", token="t", tests=[EXAM], dropped=0))
    return state


@pytest.mark.parametrize(
    ("card", "step", "seat", "speculative", "kind"),
    [
        (2, "work", Seat(agent="pi", transport="acp"), False, "agent/pi"),
        (1, "work", Seat(agent="pi", transport="herdr"), False, None),
        (1, "examine", Seat(agent="pi"), False, "hidden/agent/pi"),
        (1, "vet", None, False, "hidden/gates"),
        (1, "gate", None, False, "gates"),
        (2, "gate", None, False, "hidden/gates"),
        (3, "gate", None, False, "hidden/gates"),
        (1, "recheck", None, False, "gates"),
        (2, "recheck", None, False, "hidden/gates"),
        (3, "recheck", None, False, None),
        (1, "recheck", None, True, None),
        (1, "land", None, False, None),
    ],
)
def test_where_a_step_runs(card, step, seat, speculative, kind):
    state = board()
    state.cards[card].landing.stack = Stack(
        parent="p", commit="c", speculative=speculative, gated=False
    )
    started = e.StepStarted(card=card, step=step, token="t", round=1, seat=seat)
    usual = Temporal(address="localhost:7233", git_remote="origin")
    assert kind_of(state, started, usual.model_copy(update={"hidden_checks": "workers"})) == kind
    is_open = kind in kinds_taken(["pi"], gates_only=False)
    assert kind_of(state, started, usual) == (kind if is_open else None)
    assert "agent/pi" not in kinds_taken(["pi"], gates_only=True)


def test_a_card_without_its_hidden_checks_folds_alike_and_names_none():
    card = board().cards[3]
    fold_card(card, e.ExamStruck(card=3, paths=(EXAM.path,)))
    created, *later = events = without_hidden_checks(card)
    copy = new_card(created)
    for event in later:
        fold_card(copy, event)
    assert copy.attempt.exam == card.attempt.exam == ()
    assert not any(secret in repr(events) for secret in dict(EXAM).values())

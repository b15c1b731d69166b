import pytest

from bandit_py.core.errors import FactoryError
from bandit_py.learning.evals import scores, statistics
from bandit_py.learning.evals.expectations import Expectation
from bandit_py.learning.evals.trial_result import Slot, Trial


def solved(*variants):
    """Each variant is a word for each task, with a 1 or a 0 for each run."""
    named = [
        (
            text,
            [
                Trial(slot=Slot(task=str(task), variant=0, repeat=1), solved=mark == "1")
                for task, runs in enumerate(text.split())
                for mark in runs
            ],
        )
        for text in variants
    ]
    return scores.score(named, {"solved": scores.OF_WORK["solved"]})[1].figures["solved"]


def test_intervals_match_the_textbook():
    assert statistics.share(7, 10).interval == pytest.approx((0.3968, 0.8922), abs=1e-4)
    assert statistics.share(0, 10).interval == pytest.approx((0, 0.2775), abs=1e-4)
    assert statistics.mean([4, 5, 6]).interval == pytest.approx((2.516, 7.484), abs=1e-3)
    assert statistics.mean([4]).interval is None


@pytest.mark.parametrize(
    ("variants", "p", "beyond_noise"),
    [
        (("1 1 1 1 1", "0 0 0 0 0"), 2 / 32, False),
        (("1 1 1 1 1 1 0 0 1", "0 0 0 0 0 0 0 0 1"), 2 / 64, True),
        (("1 1 1 1 1 1", "0 0 0 0 0 0", "1 1 1 1 1 1"), 2 / 64, False),
        (("1111", "0000"), 2 / 70, True),
        (("1 0 1 0", "0 1 0 1"), 1, False),
    ],
)
def test_a_difference_is_held_against_chance(variants, p, beyond_noise):
    difference = solved(*variants).difference
    assert (difference.p, difference.beyond_noise) == (pytest.approx(p, abs=0.005), beyond_noise)


def test_behaviour_is_read_from_events():
    work, word = {"type": "step.started", "step": "work"}, {"type": "card.approved"}
    fields = {"event": "step.started", "where": {"step": "work"}}
    patient = Expectation(**fields, at_most=0, before={"event": "card.approved"})
    assert patient.breach([word, work]) is None
    assert "1 time before card.approved" in patient.breach([work, word])
    assert patient.breach([work])
    assert Expectation(**fields).breach([word])
    assert Expectation(**fields, at_most=2).breach([work] * 2) is None
    assert Expectation(**fields, at_most=2).breach([work] * 3)


@pytest.mark.parametrize(
    ("fields", "advice"),
    [
        ({"event": "turn.finishd"}, "turn.finished"),
        ({"event": "turn.finished", "where": {"turn.rol": "critic"}}, "role"),
    ],
)
def test_an_assertion_that_could_never_match_is_refused(fields, advice):
    with pytest.raises(FactoryError, match=f"Did you mean '{advice}'"):
        Expectation.read(fields, "task.json")

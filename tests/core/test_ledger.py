"""The ledger's rules, and seeded simulations of levers whose true effect is known."""

import random

import numpy as np
import pytest

from bandit_py.actions.learn.ledger import thaw_lever
from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.ledger.fold import fold_ledger
from bandit_py.core.ledger.measures import Lever, Measure, Movement, read_number
from bandit_py.core.ledger.schedule import freeze_events, wants_draw
from bandit_py.core.ledger.state import ESTABLISHED_AT, MAX_CREDIT
from bandit_py.core.schedule.jobs import Job, due_jobs
from bandit_py.core.state import State
from bandit_py.daemon.thompson_draws import draw_order
from bandit_py.learning.thompson import draw_levers
from tests.core.simulation.world import World


class Goal(World):
    """Each measure is its own source, but `twin`, which shares that of `aim`."""

    def __init__(self, seed=0, noise=0, others=("other",), **aim):
        super().__init__(seed, ())
        self.ledger, self.noise = self.state.ledger, noise
        self.append(e.SettingsChanged(settings=Settings(agent="a", workers=9), blob=""))
        for name in ("aim", *others):
            fields = {"source": "AIM" if name == "twin" else name} | (aim if name == "aim" else {})
            self.append(
                e.MeasureAdded(name=name, measure=Measure(name=name, command="c", **fields))
            )
        for name in ("x", "y"):
            self.append(e.LeverAdded(name=name, lever=Lever(name=name, measure="aim")))

    def pull(self, lever="x", times=1, **gains):
        for _ in range(times):
            moves = {
                n: Movement(before=self._read(0), after=self._read(g)) for n, g in gains.items()
            }
            ts = "2026-01-01T00:00:00Z"
            fold_ledger(
                self.ledger, e.LeverPulled(name=lever, by_card=1, moves=moves, problems={}, ts=ts)
            )
        return self.ledger.levers[lever]

    def _read(self, level):
        return tuple(self.chance.gauss(level, self.noise) for _ in range(3))

    def add(self, *levers, priority=0):
        for lever in levers:
            spec = Spec(title="A card", onto="main", lever=lever, priority=priority)
            self.append(e.CardCreated(card=self.state.card_count + 1, spec=spec, branch="b"))

    def order(self):
        if wants_draw(self.ledger, self.state.open_cards()):
            self.append(draw_order(self.state))
        self.tick()
        return [start.card for start in self.agenda.starts]


@pytest.mark.parametrize(("noise", "drift"), [(1, 0), (0, 1)], ids=["noisy", "wandering"])
def test_a_useless_lever_is_established_no_more_often_than_stated(noise, drift):
    """It counts even if it is established for a moment, at any of its pulls."""
    fooled = 0
    chance = random.Random(0)
    for seed in range(200):
        goal = Goal(seed, noise, others=())
        claims = (goal.pull(aim=chance.gauss(0, drift)).claim for _ in range(30))
        fooled += any(claim.status == "established" for claim in claims)
    assert fooled / 200 <= 1 - ESTABLISHED_AT


@pytest.mark.parametrize("seed", range(5))
def test_a_real_lever_is_established_and_drawn_and_a_gamed_one_frozen(seed):
    goal = Goal(seed, noise=1)
    for _ in range(12):
        goal.pull("x", aim=5, other=5), goal.pull("y", aim=5, other=0)
        goal.tick()
    assert [bet.status for bet in goal.ledger.levers.values()] == ["established", "frozen"]
    draws = draw_levers(goal.ledger, np.random.default_rng(seed))
    assert draws["x"] > draws["y"] == 0
    goal.add("y", "x")
    assert goal.order() == [2]
    assert goal.state.cards[1].hold.command == "factory lever thaw y"
    thaw_lever(goal, "y")
    assert goal.order() == [1]
    assert State.model_validate_json(goal.state.model_dump_json()).ledger == goal.ledger


def test_only_another_source_corroborates_or_freezes():
    goal = Goal(others=("twin",))
    assert goal.pull(times=5, aim=1, twin=1).claim.standing == 0
    assert goal.pull(times=5, aim=1, twin=0).lone_gains == 0
    assert goal.ledger.measures["aim"].claim.standing == 0
    assert not list(freeze_events(goal.ledger, []))


def test_one_pulls_credit_is_capped_and_a_contradiction_lowers_the_score():
    goal = Goal(others=("b", "c", "d"), direction="down")
    assert goal.pull(aim=-1e9, b=1, c=1, d=1).claim.standing == MAX_CREDIT
    assert goal.pull(aim=-1, b=1, c=-1).claim.standing == MAX_CREDIT / 2


def test_the_governor_takes_over_and_orders_lever_cards_within_a_priority():
    goal = Goal()
    goal.pull("x", times=20, aim=1, other=1)
    assert goal.ledger.phase == "bootstrap"
    goal.pull("y", times=5, aim=0, other=0)
    assert goal.ledger.phase == "governor"
    goal.add("y", None, "x")
    goal.add("y", priority=1)
    assert goal.order() == [4, 3, 2, 1]


@pytest.mark.parametrize(("other", "phase"), [(0, "bootstrap"), (1, "governor")])
def test_a_dead_levers_cards_go_last(other, phase):
    goal = Goal()
    goal.pull("x", times=2, aim=1, other=other)
    assert (goal.pull("y", times=6, aim=0).status, goal.ledger.phase) == ("dead", phase)
    goal.add("y", "x", "y", None)
    assert goal.order() == [2, 4, 1, 3]
    goal.append(e.LeverThawed(name="y"))
    assert goal.ledger.levers["y"].status == "tested"


def test_outside_data_gets_a_period_to_move_and_one_move_pays_one_pull():
    goal = Goal(every_seconds=60)
    assert [chore.name for chore in due_jobs(goal.state, goal.now)] == ["measure"]
    goal.append(e.MeasureRead(name="aim", values=(1, 1, 1)))
    for card in (1, 2):
        goal.ledger.add_pull(card, "x", f"c{card}", goal.now)
    assert not list(due_jobs(goal.state, goal.now + 59))
    assert Job("survey", "1") in due_jobs(goal.state, goal.now + 60)
    goal.pull(aim=1)
    assert goal.ledger.pulls[2].before == {}


NUMBERS = {
    "noise 1\nTOTAL 120 12 90%\r\n\n": 90,
    "p95: 12.5ms": 12.5,
    "p95:12": 12,
    '{"p95":-1e3}': -1000,
    "coverage: 85.0% of statements": 85,
    "3 files ($1,234.50).": 1234.5,
    **dict.fromkeys(("", "12\nerror", "3 runs: NaN", "1e999", "3 runs 12,5", "0,125", "took 1:05")),
}


@pytest.mark.parametrize("output", NUMBERS)
def test_the_number_in_a_measures_output(output):
    assert read_number(output) == NUMBERS[output]

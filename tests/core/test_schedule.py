"""Waits and budgets that take too long to live through, on a made-up clock."""

from datetime import UTC, datetime

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.moves import Start
from bandit_py.core.cards.replies import Reply
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import RunOptions, Settings
from bandit_py.core.describe.waiting_reasons import obstacles
from bandit_py.core.events.faults import Fault
from bandit_py.core.events.results import GateResult, Work
from bandit_py.core.fold import fold
from bandit_py.core.schedule.agenda import schedule
from bandit_py.core.state import State
from bandit_py.core.usage import Usage
from bandit_py.daemon.step_runner import step_started_event
from bandit_py.steps.context import step_event

HOUR = 3600


class Scenario:
    def __init__(self, cards=3, **settings):
        self.state = State()
        self.now = 500_000.0 * HOUR
        self.log(e.SettingsChanged(settings=Settings(agent="a", **settings), blob=""))
        for number in range(1, cards + 1):
            spec = Spec(title="A card", onto="main", checks=("false",))
            self.log(e.CardCreated(card=number, spec=spec, branch=f"factory/{number}"))
        self.restart()

    def log(self, event):
        ts = datetime.fromtimestamp(self.now, UTC).isoformat()
        fold(self.state, event.model_copy(update={"seq": self.state.seq + 1, "ts": ts}))

    def restart(self, **run):
        self.now += 1
        self.log(e.DaemonStarted(pid=1, token="", run=RunOptions(**run)))

    def start(self):
        steps = [
            step_started_event(self.state, start, self.now)
            for start in schedule(self.state, self.now).starts
        ]
        for step in steps:
            self.log(step)
        self.now += 1
        return steps

    def fail(self, kind, cost=None, **fault):
        """Start what is due and have it all fail. Returns how many steps that was."""
        steps = self.start()
        fault = Fault(kind=kind, message="Gremlins.", **fault)
        usage = Usage(input_tokens=1, cost_usd=cost)
        for step in steps:
            turn = e.Turn(role=step.role, seat=step.seat, round=1, usage=usage)
            ids = {"card": step.card, "step": step.step, "token": step.token}
            self.log(e.StepFailed(**ids, fault=fault, turn=turn))
        return len(steps)

    @property
    def backoff(self):
        [backoff] = schedule(self.state, self.now).waits.values()
        return backoff

    def wait(self):
        before = self.now
        due = self.backoff.resume_at
        assert schedule(self.state, due - 0.01).starts == []
        self.now = due
        return due - before


@pytest.mark.parametrize(
    ("kind", "pauses"),
    [("launch", [1, 2, 4, 8, 16]), ("auth", [2]), ("limit", [1800] * 12)],
)
def test_pauses_end_in_a_visible_stop_that_outlives_a_restart(kind, pauses):
    scenario = Scenario()
    waited = []
    while scenario.fail(kind) and not scenario.backoff.stopped:
        waited.append(scenario.wait())
    assert waited == pauses
    scenario.restart()
    assert scenario.fail(kind) in (1, 2)
    assert scenario.backoff.stopped
    assert obstacles(scenario.state, scenario.now)[0].startswith("STOPPED")
    assert scenario.wait() >= 300
    assert scenario.start()
    assert {(card.rounds, card.is_active) for card in scenario.state.open_cards()} == {(0, True)}


def test_after_a_failure_one_step_probes_and_the_rest_wait():
    scenario = Scenario(workers=3)
    assert scenario.fail("server") == 3
    assert scenario.wait() == 1
    assert len(scenario.start()) == 1
    assert scenario.start() == []


def test_a_stated_reset_is_waited_for_also_after_a_restart():
    scenario = Scenario()
    reset = scenario.now + 5 * HOUR
    scenario.fail("limit", resets_at=reset)
    scenario.restart()
    scenario.wait()
    assert (scenario.now, len(scenario.start())) == (reset, 2)


def test_a_reset_past_the_end_of_the_calendar_is_waited_for_eight_days():
    scenario = Scenario()
    scenario.fail("limit", resets_at=scenario.now * 1000)
    assert obstacles(scenario.state, scenario.now)[0].startswith("Waiting until")
    assert scenario.wait() == 8 * 24 * HOUR


@pytest.mark.parametrize("unit", ["usd", "tokens"])
@pytest.mark.parametrize(("scope", "next_day"), [("daily_budget", 2), ("budget", 0)])
def test_only_a_daily_budget_comes_back(scope, unit, next_day):
    budget = f"{scope}_{unit}"
    scenario = Scenario(**{budget: 2})
    scenario.fail("stopped", cost=1)
    scenario.restart()
    scenario.now += 23 * HOUR
    assert scenario.start() == []
    assert budget in obstacles(scenario.state, scenario.now)[0]
    scenario.now += HOUR
    assert len(scenario.start()) == next_day


def test_an_agent_that_crashes_on_every_card_pauses_the_run():
    scenario = Scenario(workers=1, pause_after_escalations=2)
    while not scenario.state.pause:
        events = schedule(scenario.state, scenario.now).events
        for event in events:
            scenario.log(event)
        assert events or scenario.fail("crash")
    assert [card.column for card in scenario.state.open_cards()].count("review") == 2


def test_a_revert_that_an_actor_has_worked_on_is_judged_like_any_work():
    scenario = Scenario(cards=0)
    scenario.log(
        e.CardCreated(card=1, spec=Spec(title="Undo", onto="main", reverts="c"), branch="b")
    )
    card = scenario.state.cards[1]
    work = Work(base="a", head="b")
    scenario.log(step_started_event(scenario.state, Start(1, "work", "actor"), scenario.now))
    turn = e.Turn(role="actor", seat=card.step.seat, round=1, usage=Usage())
    scenario.log(step_event(e.TurnFinished, card.step, turn=turn, said=Reply(), work=work))
    [gate] = scenario.start()
    result = GateResult(base="a", commit="b", evidence="held")
    scenario.log(step_event(e.GateFinished, gate, result=result))
    assert [step.step for step in scenario.start()] == ["grade"]


def test_a_card_outside_the_run_holds_up_no_other():
    scenario = Scenario(workers=1)
    scenario.fail("project")
    scenario.restart(only=(2,))
    assert [step.card for step in scenario.start()] == [2]

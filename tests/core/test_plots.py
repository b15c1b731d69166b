"""What the plots are made of: spending by the hour or day, and steps in their lanes."""

import time
from datetime import UTC, datetime
from itertools import pairwise

import pytest

from bandit_py.core import events as e
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.events.faults import Fault
from bandit_py.core.spending import SpentTurn, by_interval
from bandit_py.core.timeline import StepRun, lanes, step_runs
from bandit_py.core.usage import Usage
from bandit_py.web.axes import MAX_TICKS, clock_axis, dollar_axis


@pytest.fixture
def zone(monkeypatch):
    def choose(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield choose
    monkeypatch.undo()
    time.tzset()


def at(seconds, kind, card=1, **fields):
    stamp = datetime.fromtimestamp(seconds, UTC).isoformat()
    if kind is e.DaemonStarted:
        return kind(ts=stamp, pid=1, token="daemon", run=RunOptions())
    if kind is e.StepStarted:
        fields["round"] = 1
    return kind(ts=stamp, card=card, step="work", token=str(card), **fields)


def spans(events, since=0, alive_at=None):
    return [(r.card, r.start, r.end, r.outcome) for r in step_runs(events, since, alive_at)]


def test_days_are_local_and_hold_every_turn_once(zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    since = datetime(2025, 10, 25, 12, tzinfo=UTC).timestamp()
    times = [since + hour * 3600 for hour in range(49)] + [since + 10**6]
    turns = [SpentTurn(each, ("step", "work"), Usage(cost_usd=1)) for each in times]
    days = by_interval(turns, since, since + 48 * 3600, "day")
    assert [(day.end - day.start) / 3600 for day in days] == [24, 25, 24]
    assert [day.usage.cost_usd for day in days] == [10, 25, 15]


def test_hours_and_ticks_are_round_in_local_time(zone):
    zone("IST-5:30")
    assert [hour.start for hour in by_interval([], 3600, 7200, "hour")] == [1800, 5400]
    assert [tick.label for tick in clock_axis(0, 4 * 3600).ticks] == [
        f"0{hour}:00" for hour in (6, 7, 8, 9)
    ]


@pytest.mark.parametrize("most", [1e-7, 0.0004, 0.07, 0.4, 1, 3.99, 4.01, 12_345])
def test_a_dollar_axis_holds_its_amount_with_few_and_distinct_labels(most):
    axis = dollar_axis(most)
    assert most <= axis.high <= 2 * most
    assert len({tick.label for tick in axis.ticks}) == len(axis.ticks) <= MAX_TICKS


def test_a_step_runs_from_its_start_or_the_periods_to_its_end_or_now():
    events = [
        at(20, e.CardLanded),
        at(30, e.StepStarted, 2),
        at(35, e.StepStarted, 3),
        at(40, e.StepFailed, 2, fault=Fault(kind="launch", message="No such program.")),
    ]
    assert spans(events, since=10, alive_at=50) == [
        (1, 10, 20, "finished"),
        (2, 30, 40, "failed"),
        (3, 35, 50, "running"),
    ]


def test_a_step_does_not_run_on_while_its_daemon_is_dead():
    killed = [at(10, e.StepStarted), at(15, e.TurnProgressed, usage=Usage(), action="")]
    recovery = [at(9000, e.DaemonStarted), at(9001, e.CardLanded)]
    assert spans(killed) == spans(killed + recovery, alive_at=9002) == [(1, 10, 15, "stopped")]
    assert spans(recovery, since=8000, alive_at=9002) == []


def test_a_remote_step_begins_when_its_worker_takes_it():
    events = [at(1, e.StepStarted), at(5, e.StepRelayed, worker="attic"), at(9, e.CardLanded)]
    ((name, (run,)),) = lanes(step_runs(events, 0, None)).items()
    assert (name, run.start, run.end) == ("attic", 5, 9)


def test_lanes_are_few_and_a_card_keeps_its_own():
    given = [(1, "work", 0, 2), (2, "work", 1, 3), (1, "gate", 2, 9), (2, "strengthen", 4, 5)]
    found = lanes(StepRun(*each) for each in [*given, (3, "work", 4, 6)])
    assert {name: [run.card for run in row] for name, row in found.items()} == {
        "Agent 1": [1, 3],
        "Agent 2": [2, 2],
        "Checks": [1],
    }
    assert all(one.end <= two.start for row in found.values() for one, two in pairwise(row))

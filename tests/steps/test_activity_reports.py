"""What a running step says that it waits for."""

import itertools
import json
from types import SimpleNamespace

import pytest

from bandit_py.core import events as e
from bandit_py.core.usage import Usage
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_activity import running_check
from bandit_py.gate.run.resource_locks import reserve_resources
from bandit_py.steps.activity_reports import ActivityReporter
from bandit_py.steps.context import step_event
from bandit_py.system.activity import Activity, ActivityRecorder, doing, recording
from bandit_py.system.process.runner import new_cancel_token
from tests.kit.project import DEADLINE_SECONDS, wait_until

SUITE = Check("test", "pytest", "project", 60)
SLOW = Activity("check", "slow", "a slow check")
QUICK = Activity("check", "quick", "a quick check")


def reporter_and_events(step, role=None):
    started = e.StepStarted(card=1, step=step, token="t", round=1, role=role)
    events = []
    context = SimpleNamespace(started=started, report=events.append)
    context.event = lambda kind, **fields: step_event(kind, started, **fields)
    return ActivityReporter(context), events


def test_only_an_activity_that_lasts_is_reported_and_then_taken_back():
    reporter, events = reporter_and_events("gate")
    for activity in (None, QUICK, SLOW, SLOW, SLOW, QUICK, None, None):
        reporter.look(activity)
    assert [event.action for event in events] == ["a slow check", ""]


def test_a_report_after_a_turn_keeps_what_the_turn_spent():
    reporter, events = reporter_and_events("examine", role="examiner")
    spent = Usage(cost_usd=2)
    reporter.report(e.TurnProgressed(card=1, step="examine", token="t", usage=spent, action="x"))
    reporter.look(SLOW)
    reporter.look(SLOW)
    assert (events[-1].action, events[-1].usage) == ("a slow check", spent)


def test_a_hidden_check_is_named_only_as_hidden():
    recorder = ActivityRecorder()
    with recording(recorder), running_check(Check("leap", "sh leap.sh", "hidden", 60), "base"):
        assert recorder.current == Activity("check", "hidden checks", "a hidden check on the base")


def test_no_second_is_counted_twice(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    recorder = ActivityRecorder(clock=itertools.count().__next__)
    with recording(recorder):
        with running_check(SUITE, "candidate"), reserve_resources("db", new_cancel_token()):
            pass
        with doing("probes", "probes", "probes"), running_check(SUITE, "base"):
            assert recorder.current.text == "probes"
    assert {each.name: each.seconds for each in recorder.totals()} == {
        "check 'test'": 2,
        "waiting for the lock 'db'": 1,
        "probes": 3,
    }


def test_the_board_names_a_slow_check_and_the_report_counts_it(bare):
    release = bare.control / "release"
    suite = {"name": "slow", "command": f"until test -f {release}; do sleep 0.1; done"}
    project = bare.create(checks=[suite], setup="sleep 0.1")
    project.script(work="touch made")
    project.task("Make it", "--check", "test -f made")
    doing_now = "check 'slow' on the card's work"

    daemon = project.spawn("start", "--drain")
    wait_until(lambda: project.events("turn.progressed", action=doing_now))
    assert doing_now in project.ok("board")
    assert f"gate: {doing_now}\n" in project.ok("card", 1)
    assert project.card()["doing"] == doing_now
    release.touch()
    assert daemon.wait(DEADLINE_SECONDS) == 0

    assert "work: setup: sleep 0.1\n" in daemon.output.read_text()
    report = json.loads(project.ok("report", "--json"))
    seconds = {part["name"]: part["seconds"] for part in report["parts"]}
    assert seconds["check 'slow'"] >= 1
    assert seconds["setup"] >= 0.1
    assert sum(seconds.values()) == pytest.approx(report["card_seconds"], abs=0.02)
    assert "%  work: 1 turn\n" in project.ok("report")

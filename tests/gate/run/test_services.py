from concurrent.futures import ThreadPoolExecutor

import pytest

from bandit_py.core.config.project_checks import Service
from bandit_py.core.events.faults import FaultError
from bandit_py.gate.run.services import ServiceRun
from bandit_py.system.process import reaper
from bandit_py.system.process.runner import new_cancel_token
from tests.gate.running import make_runner
from tests.kit.project import wait_until

runner = pytest.fixture(make_runner, name="runner")

FETCH = """
import os, urllib.request
url = f"http://127.0.0.1:{os.environ['FACTORY_PORT']}/page"
print(urllib.request.urlopen(url).read().decode())
"""
WEB = Service(
    start="python -m http.server --bind 127.0.0.1 $FACTORY_PORT",
    ready="python fetch.py",
    stop="echo stopped >>stops",
)
IDLE = Service(start="touch up; sleep 600", ready="test -e up", stop="echo stopped >>stops")


def stops(runner):
    return (runner.workspace.path / "stops").read_text().split()


@pytest.mark.parametrize("sandbox", ["off", "auto"])
def test_a_check_reaches_its_service_which_then_ends(runner, sandbox):
    runner.check_out({"fetch.py": FETCH, "page": "served"})
    runner.configure(sandbox=sandbox, check_network=False)
    outcome = runner.run(
        "python fetch.py", service=WEB, cancel_token=(cancel_token := new_cancel_token())
    )
    assert (outcome.status, outcome.output, stops(runner)) == (0, "served\n", ["stopped"])
    assert not reaper.marked(cancel_token.id)


def test_a_start_that_returns_needs_no_probe_and_a_failing_stop_changes_nothing(runner):
    service = Service(start="echo starting; touch up", stop="exit 9")
    assert runner.run("test -e up", service=service).status == 0
    red = runner.run("exit 3", service=service)
    assert (red.status, red.cannot_start) == (3, False)
    assert "starting" in red.output


@pytest.mark.parametrize(
    "keys",
    [
        {"start": "echo no database; exit 1", "ready": "false"},
        {"start": "echo no database; exit 1"},
    ],
)
def test_a_service_that_is_never_ready_keeps_the_check_from_starting(runner, keys):
    outcome = runner.run("touch ran", service=Service(**keys, stop=IDLE.stop))
    assert outcome.cannot_start
    assert outcome.status != 0
    assert "no database" in outcome.output
    assert stops(runner) == ["stopped"]
    assert not (runner.workspace.path / "ran").exists()


def test_a_probe_that_hangs_is_given_up(runner):
    service = Service(start="true", ready="sleep 600", ready_seconds=0.2)
    outcome = runner.run("true", service=service)
    assert (outcome.status, outcome.cannot_start) == (None, True)
    assert "never became ready" in outcome.output


def test_the_wait_for_a_service_the_check_and_the_stop_each_have_their_own_limit(tmp_path):
    run = ServiceRun(Service(start="true", ready_seconds=60), tmp_path, check_seconds=5)
    assert [run.is_past_limit(seconds) for seconds in (59, 61)] == [False, True]
    (tmp_path / "ready").touch()
    assert [run.is_past_limit(seconds) for seconds in (50, 54, 56)] == [False, False, True]
    (tmp_path / "checked").touch()
    assert [run.is_past_limit(seconds) for seconds in (54, 83, 85)] == [False, False, True]


def test_a_service_is_stopped_when_its_check_hangs(runner):
    outcome = runner.run(
        "sleep 600", limit=0.2, service=IDLE, cancel_token=(cancel_token := new_cancel_token())
    )
    assert (outcome.status, outcome.cannot_start, stops(runner)) == (None, False, ["stopped"])
    assert not reaper.marked(cancel_token.id)


def test_a_service_is_stopped_when_the_step_is(runner):
    cancel_token = new_cancel_token()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(
            runner.run, "touch ran; sleep 600", service=IDLE, cancel_token=cancel_token
        )
        wait_until((runner.workspace.path / "ran").exists)
        cancel_token.stop.set()
    with pytest.raises(FaultError):
        running.result()
    assert stops(runner) == ["stopped"]
    assert not reaper.marked(cancel_token.id)

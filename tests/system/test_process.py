import os
import sys
import time
import uuid

import pytest

from bandit_py.core.events.faults import FaultError
from bandit_py.system.process import reaper, runner
from bandit_py.system.process.bounded_output import BoundedOutput
from tests.kit.project import wait_until

# Prints once a child that ignores TERM is running in a session of its own.
STUBBORN = f"""'{sys.executable}' -c '
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.setsid()
print("ready", flush=True)
open("ready", "w")
time.sleep(600)' &
until [ -e ready ]; do sleep 0.05; done
"""


@pytest.fixture
def cancel_token():
    return runner.CancelToken(uuid.uuid4().hex)


def run(script, folder, cancel_token, stdout, is_over=lambda seconds: False):
    command = runner.Command(["sh", "-c", script], folder, {"PATH": os.defpath})
    return runner.run(command, cancel_token, stdout, None, is_over)


def test_status_and_both_streams_come_back(tmp_path, cancel_token):
    output = BoundedOutput()

    assert run("echo out; echo err >&2; cat; exit 3", tmp_path, cancel_token, output.write) == 3
    assert output.text() == "out\nerr\n"


def test_a_child_that_holds_the_pipe_ends_with_its_parent(tmp_path, cancel_token):
    assert run(STUBBORN, tmp_path, cancel_token, BoundedOutput().write) == 0
    assert reaper.marked(cancel_token.id) == []


def test_cancelling_ends_the_whole_tree(tmp_path, cancel_token):
    with pytest.raises(FaultError, match="stopped"):
        run(STUBBORN + "wait", tmp_path, cancel_token, lambda chunk: cancel_token.stop.set())
    assert reaper.marked(cancel_token.id) == []


def test_the_caller_can_end_a_run(tmp_path, cancel_token):
    assert (
        run("sleep 600", tmp_path, cancel_token, BoundedOutput().write, lambda seconds: seconds > 0)
        is None
    )
    assert reaper.marked(cancel_token.id) == []


def test_time_asleep_counts_toward_no_limit(tmp_path, cancel_token):
    ticks = []

    def is_over(seconds):
        if not ticks:
            time.sleep(runner.MAX_TICK_SECONDS + 0.1)  # Stands in for a closed laptop.
        ticks.append(seconds)
        return len(ticks) == 2

    run("sleep 600", tmp_path, cancel_token, BoundedOutput().write, is_over)
    assert ticks == [0, runner.MAX_TICK_SECONDS]


@pytest.mark.parametrize("step", ["_spawn", "_exit_descriptor"])
def test_an_interrupt_at_the_very_start_leaves_no_child(tmp_path, cancel_token, monkeypatch, step):
    real = getattr(runner, step)

    def interrupted(*args, **options):
        real(*args, **options)
        wait_until((tmp_path / "ready").exists)
        raise KeyboardInterrupt

    monkeypatch.setattr(runner, step, interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(
            STUBBORN.replace("SIG_IGN", "SIG_DFL") + "wait",
            tmp_path,
            cancel_token,
            BoundedOutput().write,
        )
    assert reaper.marked(cancel_token.id) == []


def test_output_keeps_both_ends():
    output = BoundedOutput(limit_bytes=8)
    for chunk in (b"abc", b"defghij", b"klm"):
        output.write(chunk)

    assert output.text() == "abcd\n[... 5 bytes left out ...]\njklm"

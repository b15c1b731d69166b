import json
import shlex
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from bandit_py.core.events.faults import FaultError
from bandit_py.gate.reports.formats import MAX_REPORT_BYTES
from bandit_py.system.process.runner import new_cancel_token
from tests.gate.running import make_runner, statuses
from tests.kit.project import wait_until

runner = pytest.fixture(make_runner, name="runner")

GREEN = '<testsuite><testcase classname="a" name="b"/></testsuite>'
SUITE = {
    "test_a.py": "def test_red():\n    assert 1 == 2\n\n\ndef test_green():\n    pass\n",
    "test_b.py": "def test_other():\n    pass\n",
    "pytest.ini": "[pytest]\naddopts = -x\n",
    "Makefile": "test:\n\tpytest\n",
}
ALL = {"test_a::test_red": "failed", "test_a::test_green": "passed", "test_b::test_other": "passed"}
NESTED = """
import subprocess

def test_outer(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_inner(): assert False")
    assert subprocess.run(["pytest"], cwd=tmp_path).returncode == 1
"""


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "pytest -x test_a.py; python -m pytest test_b.py",
        "pytest --junitxml=own.xml; test -s own.xml",
        "PYTHONPATH=. pytest test_a.py; PYTHONPATH=. pytest test_b.py",
        "PYTHONPATH=. pytest --junitxml own.xml",
        "pytest -n 1",
    ],
)
def test_pytest_reports_every_test_however_it_is_reached(runner, command):
    runner.check_out(SUITE)
    outcome = runner.run(command)
    assert statuses(outcome) == ALL
    red = outcome.report.cases["test_a::test_red"]
    assert (red.name, red.file, red.place) == ("test_red", "test_a.py", "test_a.py:2")
    assert "assert 1 == 2" in red.message


def test_pytest_reports_from_the_sandbox(runner):
    runner.check_out(SUITE)
    runner.configure(check_network=False)
    assert statuses(runner.run("pytest test_a.py; PYTHONPATH=. pytest test_b.py")) == ALL


def test_a_module_that_cannot_load_stands_for_its_tests(runner):
    runner.check_out(SUITE)
    whole = runner.run("pytest").report
    runner.check_out({"test_a.py": "import nowhere\n"})
    broken = runner.run("pytest")
    assert statuses(broken) == {"test_a": "failed", "test_b::test_other": "passed"}
    suite = broken.report.cases["test_a"]
    covered = [case.name for case in whole.cases.values() if whole.covers(suite, case)]
    assert covered == ["test_red", "test_green"]


@pytest.mark.parametrize("prefix", ["", "PYTHONPATH=. "])
def test_a_pytest_that_a_test_starts_is_not_in_the_report(runner, prefix):
    runner.check_out({"test_a.py": NESTED})
    assert statuses(runner.run(f"{prefix}pytest")) == {"test_a::test_outer": "passed"}


@pytest.mark.parametrize(
    ("prefix", "ending"),
    [("", "os._exit(0)"), ("", "pytest.exit('', 0)"), ("PYTHONPATH=. ", "pytest.exit('', 0)")],
)
def test_a_pytest_that_ends_early_is_not_green(runner, prefix, ending):
    runner.check_out(
        {"test_a.py": f"import os, pytest\ndef test_a(): pass\ndef test_b(): {ending}"}
    )
    outcome = runner.run(f"{prefix}pytest")
    assert (outcome.status, outcome.report) == (0, None)
    assert "cut short" in outcome.report_error


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("true", "stale"),
        ("rm out.xml", "not written"),
        (": >out.xml", "empty"),
        ("head -c 30 good >out.xml", "cut off"),
        ("ln -sf good out.xml", "not a plain file"),
        ("rm out.xml; mkfifo out.xml", "not a plain file"),
        ('cp good out.xml; mkfifo "$FACTORY_REPORTS/x"', "not a plain file"),
        (f"cp good out.xml; truncate -s {MAX_REPORT_BYTES + 1} out.xml", "over the limit"),
    ],
)
def test_a_report_that_cannot_be_trusted_is_an_error(runner, command, cause):
    runner.check_out({"good": GREEN, "out.xml": GREEN})
    outcome = runner.run(command, reports=("*.xml",))
    assert outcome.report is None
    assert cause in outcome.report_error


def test_no_report_outlives_its_run(runner):
    runner.check_out({"good": GREEN})
    for _ in range(2):
        assert statuses(runner.run("cp good out.xml", reports=("out.xml",))) == {"a::b": "passed"}
    assert "stale" in runner.run("true", reports=("out.xml",)).report_error
    assert statuses(runner.run('cp good "$FACTORY_REPORTS"')) == {"a::b": "passed"}
    plain = runner.run("true")
    assert (plain.status, plain.report, plain.report_error) == (0, None, None)


@pytest.mark.parametrize(
    ("command", "cannot_start"),
    [
        ("no-such-program", True),
        ("./README.md", True),
        ("python -S -m pytest", True),
        ("printf 'a:\\n\\tno-such-program\\n' | make -f -", True),
        ("python -m feature_to_come", False),
        ("false", False),
    ],
)
def test_a_missing_runner_is_told_from_a_red_check(runner, command, cannot_start):
    assert runner.run(command).cannot_start is cannot_start


def test_a_check_gets_no_keys(runner, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    assert runner.run('echo "[$ANTHROPIC_API_KEY]"').output == "[]\n"


def test_a_check_that_hangs_is_killed_with_its_children(runner):
    outcome = runner.run("sleep 600 & echo $!; wait", limit=1)
    assert outcome.status is None
    wait_until(lambda: all(is_gone(int(pid)) for pid in outcome.output.split()))


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_checks_take_turns_at_a_lock_and_have_their_own_slot_and_port(runner):
    tree, tell = runner.workspace.path, "echo $FACTORY_SLOT $FACTORY_PORT"
    hold = f"{tell}; touch held; until [ -e go ]; do sleep 0.02; done; rm held"
    pulled = new_cancel_token()
    pulled.stop.set()
    with ThreadPoolExecutor() as pool:
        holder = pool.submit(runner.run, hold, lock="db")
        try:
            wait_until((tree / "held").exists)
            waiter = pool.submit(runner.run, "test ! -e held", lock="db")
            beside = runner.run(tell, lock="another")
            with pytest.raises(FaultError):
                runner.run("touch ran", lock="db", cancel_token=pulled)
        finally:
            released = time.monotonic()
            (tree / "go").touch()
    assert waiter.result().status == 0
    assert waiter.result().seconds <= time.monotonic() - released  # Its clock ran only after.
    assert not (tree / "ran").exists()
    assert set(holder.result().output.split()).isdisjoint(beside.output.split())


def test_screenshots_outlive_the_workspace_and_a_sandboxed_actor_can_read_them(runner):
    (outside := runner.project.folder / "private.png").write_text("private")
    runner.check_out({"shot.png": "picture"})
    names = ["shot.png", str(outside), "link.png", "gone.png", "README.md"]
    result = json.dumps({"tests": [{"name": "a", "status": "failed", "attachments": names}]})
    command = f'ln -sf {outside} link.png; echo {shlex.quote(result)} >"$FACTORY_REPORTS/r.json"'
    assert runner.run(command, owner="hidden").report.cases["a"].attachments == ()
    (copy,) = runner.run(command).report.cases["a"].attachments
    runner.workspace.remove()
    assert Path(copy).read_text() == "picture"
    runner.configure()
    assert runner.run(f"cat {copy}", workspace=runner.check_out({}, "work-1")).output == "picture"

"""What the everyday commands say of long waits, and of what is not ready."""

import json
import os
import pty
import subprocess
from datetime import UTC, datetime

from bandit_py.cli.everyday.daemon_output import DaemonPrinter
from bandit_py.core import events as e
from bandit_py.core.events.faults import Fault
from bandit_py.core.usage import Usage
from bandit_py.gate.run.project_faults import project_fault, setup_fault
from tests.kit.project import DEADLINE_SECONDS, FACTORY

STEP = {"card": 3, "step": "gate", "token": "t", "ts": "2100-01-01T00:00:00.000Z"}


def test_a_long_silence_is_broken_ever_more_rarely(capsys):
    printer = DaemonPrinter()
    started = e.StepStarted(**STEP, round=1)
    printer.event(started)
    printer.event(e.TurnProgressed(**STEP, usage=Usage(), action="setup: npm ci"))
    for seconds in (30, 60, 70, 140, 150):
        printer.remind(started.time + seconds)
    assert [line.partition("#3  ")[2] for line in capsys.readouterr().out.splitlines()] == [
        f"gate: still running after {span}, setup: npm ci" for span in ("30 s", "70 s", "2 min")
    ]


def test_a_night_with_news_every_few_minutes_has_few_reminders(capsys):
    printer = DaemonPrinter()
    start = e.StepStarted(**STEP, round=1).time
    printer.event(e.StepStarted(**STEP, round=1))
    for seconds in range(0, 8 * 3600, 5):
        if seconds % 180 == 0:
            moment = datetime.fromtimestamp(start + seconds, UTC).isoformat()
            printer.event(e.CardRetried(card=4, ts=moment))
        printer.remind(start + seconds)
    assert capsys.readouterr().out.count("still running") == 4


def test_a_check_that_finds_no_tests_below_a_hidden_folder_is_told_so(monkeypatch):
    def message(cache, output):
        monkeypatch.setenv("XDG_CACHE_HOME", cache)
        return project_fault("It is red", output, "Mend it").fault.message

    none = "exclude: **/.{idea,git,cache}/**\n\nNo test files found, exiting with code 1\n"
    assert "below .cache" in message("/home/maya/.cache", none)
    assert "XDG_CACHE_HOME" in message("/home/maya/.cache", none)
    assert message("/home/maya/plain", none).endswith("(Mend it.)")
    assert message("/home/maya/.cache", "2 tests failed").endswith("(Mend it.)")


def test_a_long_cause_is_printed_once_in_whole_lines_with_the_next_step(capsys):
    fault = setup_fault(
        f"Retrying {'x' * 300}\nERROR: no version of flake8\n\nERROR: gave up\n"
    ).fault
    printer = DaemonPrinter()
    started = e.StepStarted(**STEP, round=1)
    printer.event(started)
    printer.event(e.StepFailed(**STEP, fault=Fault(kind="project", message=fault.message)))
    printer.notice(f"Paused: {fault.message}")
    printer.remind(started.time + 100)
    failure, pause = capsys.readouterr().out.splitlines()
    assert "It ends: ERROR: no version of flake8 | ERROR: gave up (Mend that, or `setup`" in failure
    assert pause.endswith("Paused: see above.")


def test_setup_shows_as_what_the_card_is_doing(bare):
    project = bare.create(setup="echo installing")
    project.script(work="touch made")
    project.task("Make it", "--check", "test -f made")
    project.drain()
    actions = [event["action"] for event in project.events("turn.progressed")]
    assert actions == ["setup: echo installing", "thinking"]


def test_a_blocked_card_with_no_change_keeps_its_reason_and_goes_on_by_retry(project):
    project.script(work="echo 'BLOCKED: no key'")
    project.task()
    project.drain()
    refused = project.run("approve", 1)
    assert (refused.returncode, "no work to approve" in refused.stderr) == (1, True)
    assert "no key" in project.card()["reason"]
    assert "factory open" not in project.ok("report")
    assert "factory start" in project.ok("retry", 1, "Here is the key")


def test_doctor_expects_a_program_that_setup_puts_in_a_kept_folder(bare):
    checks = [{"name": "test", "command": ".venv/bin/python -m pytest"}]
    project = bare.create(checks=checks, setup="mkdir .venv", keep=["/.venv/"])
    found = json.loads(project.run("doctor", "--json").stdout)["checks"]
    assert [c["detail"] for c in found if c["name"] == "checks"] == ["Never run: test."]


def test_init_without_a_terminal_says_how_to_try_the_checks(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"Makefile": "test:\n\ttest -f ready\nlint:\n\tfalse\n"})
    assert "factory init --try" in bare.ok("init")
    tried = bare.run("init", "--try")
    assert (tried.returncode, "No card can land" in tried.stderr) == (1, True)
    checks = json.loads((bare.home / "config.json").read_text())["checks"]
    assert {c["name"]: c.get("required", True) for c in checks} == {"test": True, "lint": False}
    bare.commit({"ready": ""})
    own = bare.home / "config.local.json"
    own.write_text(json.dumps({"checks": [checks[0] | {"name": "build", "command": "false"}]}))
    bare.ok("init", "--try")
    assert json.loads(own.read_text())["checks"][0]["required"] is False


def test_a_chat_that_only_asks_steers_nothing_on_any_line(project):
    project.script(chat="echo Because.")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"/nwo stop\nWhy?\n/always Use tabs\n/quit\n")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    argv = [FACTORY, "chat", "actor", "--ask"]
    subprocess.run(argv, cwd=project.root, env=project.env, timeout=DEADLINE_SECONDS, **streams)
    os.close(terminal)
    os.close(keyboard)
    assert [event["text"] for event in project.events("guidance.given")] == ["Use tabs"]
    assert project.turns() == [" chat actor "] * 2
    assert project.run("chat", "actor", "And this", "--withdraw", "all").returncode == 2

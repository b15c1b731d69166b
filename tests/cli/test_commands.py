import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress
from importlib import metadata

from tests.kit.counterparts import CHECKOUT
from tests.kit.project import DEADLINE_SECONDS, FACTORY, wait_until


def test_sixteen_tasks_at_once_give_sixteen_cards(project):
    processes = [project.spawn("task", f"Card {number}") for number in range(16)]
    assert [process.wait(DEADLINE_SECONDS) for process in processes] == [0] * 16
    assert project.board()["backlog"] == list(range(1, 17))
    assert len({event["spec"]["title"] for event in project.events("card.created")}) == 16
    seqs = [event["seq"] for event in project.events()]
    assert seqs == list(range(1, len(seqs) + 1))


def test_events_follows_one_card_also_while_the_config_is_broken(project):
    project.task("One")
    project.task("Two")
    follower = project.spawn("events", "--follow", "--card", 2, "--json")
    wait_until(follower.output.read_text)
    project.ok("cancel", 1, 2)
    (project.home / "config.json").write_text("{")
    wait_until(lambda: "card.cancelled" in follower.output.read_text())
    follower.send_signal(signal.SIGTERM)
    assert list(map(json.loads, follower.output.read_text().splitlines())) == project.events(card=2)


def test_wait_exits_by_what_became_of_the_cards(project):
    project.script(work="touch a")
    project.task("Lands", "--check", "test -f a")
    assert project.run("wait", 1, "--timeout", 0).returncode == 1
    waiter = project.spawn("wait", 1)
    wait_until(lambda: "No daemon is running" in waiter.output.read_text())
    project.drain()
    assert waiter.wait(DEADLINE_SECONDS) == 0
    project.ok("cancel", project.task())
    assert project.run("wait", 1, 2).returncode == 1


def test_bare_factory_shows_the_board_from_any_folder(project):
    project.task("Find me")
    project.write({"deep/down/file": ""})
    output = project.ok(cwd=project.root / "deep/down")
    assert "Find me" in output
    assert "No daemon is running" in output


def test_version_and_completion_need_no_project(bare):
    assert bare.ok("--version") == f"factory {metadata.version('bandit-py')}\n"
    bare.env |= {
        "_FACTORY_COMPLETE": "complete_bash",
        "COMP_WORDS": "factory ca",
        "COMP_CWORD": "1",
    }
    assert sorted(bare.ok().split()) == ["cancel", "card"]


def test_dot_asks_for_agent_and_model_on_a_terminal(project):
    config = project.home / "config.json"
    config.write_text('{"sandbox": "off"}')
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(
        [FACTORY, ".", "--drain"], cwd=project.root, env=project.env, **streams
    )
    os.close(theirs)
    os.write(ours, b"unknown\n\nsome/model\n\n")
    screen = b""
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            screen += chunk
    os.close(ours)
    assert process.wait() == 0, screen
    assert screen.count(b"Agent [scripted]") == 2
    chosen = json.loads(config.read_text())
    assert (chosen["agent"], chosen["model"]) == ("scripted", "some/model")


def test_the_references_are_current():
    script = [sys.executable, CHECKOUT / "docs/generate.py", "--check"]
    stale = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert stale == "", "Run bin/generate-docs"

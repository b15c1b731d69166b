"""A schedule through the real daemon. Time passes by dating the log back."""

import json
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from tests.kit.project import wait_until

# Twelve hours from now, so that no time of it falls within a test.
HOUR = (datetime.now(UTC).hour + 12) % 24
HUNT = {"kind": "schedule", "cron": f"0 {HOUR} * * *", "title": "Hunt a flaky test"}
# Runs the daemon, and lists the modules that it loaded and the programs that it started.
OBSERVED = """
import atexit, sys
from bandit_py.cli.main import main
started = []
sys.addaudithook(lambda name, args: name == "subprocess.Popen" and started.append(args[1][0]))
atexit.register(lambda: print(*sys.modules, *started, sep="\\n"))
main()
"""


def let_days_pass(project, days):
    project.ok("board")  # Records the config.

    def earlier(match):
        moment = datetime.fromisoformat(match[2]) - timedelta(days=days)
        return f'"{match[1]}":"{moment.isoformat()}"'

    for path in project.home.glob("events/*.jsonl"):
        path.write_text(re.sub(r'"(ts|key)":"([^"]+)"', earlier, path.read_text()))
    for path in project.root.glob(".git/factory/snapshot.db*"):
        path.unlink()


def sources(project):
    return json.loads(project.ok("board", "--sources", "--json"))


def test_missed_nights_give_one_card_which_closes_if_there_is_nothing_to_do(bare):
    bare.env["TZ"] = "UTC0"  # A zone without a name.
    project = bare.create(sources=[HUNT | {"onto": "gone", "title": "Lost"}, HUNT])
    project.script(work="echo 'FOLLOW_UP: Add a test'; echo 'NO_CHANGE: No test is flaky.'")
    assert datetime.fromisoformat(sources(project)[1]["next_look"]).hour == HOUR
    let_days_pass(project, 3)
    assert "'Hunt a flaky test' has been due since" in project.ok("board")

    run = project.drain()

    assert run.returncode == 0
    assert "no budget limits" in run.stdout
    assert "'Lost': there is no branch 'gone'" in run.stdout
    assert "gate: red, nothing was changed" in run.stdout
    assert project.turns() == ["1 work actor 1"]
    assert project.card()["reason"] == "Nothing needed doing: No test is flaky."
    assert project.card()["trigger"]["kind"] == "schedule"
    report = project.ok("report")
    assert "0 waiting for you" in report
    assert "1.1  Add a test" in report
    assert "Closed by themselves\n   1  Hunt a flaky test\n      From: The schedule" in report
    assert "'Hunt a flaky test' next looks on" in project.ok("board")
    doctor = project.run("doctor").stdout
    assert "'Lost': there is no branch 'gone'" in doctor
    assert "its cards land on main" in doctor
    project.ok("clean", "--older-than", 0)
    assert project.git("branch", "--list", "factory/*") == ""


def test_a_scheduled_card_lands_after_an_edit_and_leaves_no_lasting_check(bare):
    bare.env["TZ"] = "Etc/UTC"
    source = HUNT | {"checks": ["test -f fixed"], "review": True, "daily_limit": 1}
    project = bare.create(sources=[source], daily_budget_usd=5)
    project.script(work="touch fixed")
    let_days_pass(project, 1)
    assert "no budget limits" not in project.drain().stdout
    assert sources(project)[0]["at_daily_limit"]
    trigger = project.card()["trigger"]
    [file] = project.home.glob("board/review/*/card.md")
    file.write_text(file.read_text().replace("# Hunt a flaky", "# Hunt one flaky"))
    wait_until(lambda: project.card()["title"] == "Hunt one flaky test")
    let_days_pass(project, 2)
    assert "while its card 1 is open" in project.ok("board")

    project.ok("approve", 1)
    project.drain()

    assert [event["card"] for event in project.events("card.created")] == [1]
    assert project.card()["column"] == "done"
    assert f"From      {trigger['text']}" in project.ok("card", 1)
    assert project.events("card.edited")[-1]["spec"]["once"]


def test_with_no_sources_the_daemon_loads_and_calls_nothing_for_them(project):
    argv = [sys.executable, "-c", OBSERVED, "start", "--drain"]
    done = subprocess.run(argv, cwd=project.root, env=project.env, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    seen = done.stdout.splitlines()
    assert {"bandit_py.daemon.loop", "git"} <= {name.rpartition("/")[2] for name in seen}
    unwanted = r"cronsim|tzlocal|bandit_py\.daemon\.jobs\.sources|.*github_cli|(.*/)?gh$"
    assert not [name for name in seen if re.match(unwanted, name)]

import os
import resource
import shutil
import signal
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.kit.project import wait_until
from tests.kit.unattended import (
    OWN_FILE,
    add,
    finish,
    flag,
    install,
    is_alive,
    once,
    signal_daemon,
    start_daemon,
    subjects,
    until,
    works,
)

GIT = shutil.which("git")
ESCAPE = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(600)"
# Leaves a child that ignores TERM and a grandchild in a session of its own.
STUBBORN = f"""
echo half > half.txt; echo Halfway.
sh -c 'trap "" TERM; echo $$ >> "$CONTROL/pids"; while :; do sleep 1; done' &
({sys.executable} -ISc '{ESCAPE}' >> "$CONTROL/pids" &)
echo $$ >> "$CONTROL/pids"
sleep 600
"""


def begin_stubborn_turn(project):
    project.script(work=STUBBORN)
    add(project)
    (pids := project.control / "pids").touch()
    daemon = start_daemon(project)
    wait_until(lambda: len(pids.read_text().split()) == 3)
    project.script(work=f"test -f half.txt && {OWN_FILE}")
    return daemon, pids.read_text().split()


@pytest.mark.parametrize("name", ["SIGKILL", "SIGINT"])
def test_an_ended_daemon_leaves_no_process_and_loses_no_edit(project, name):
    daemon, pids = begin_stubborn_turn(project)
    live = project.root / ".git/factory/live"
    wait_until(lambda: any("Halfway." in path.read_text() for path in live.glob("*")))
    os.killpg(daemon.pid, getattr(signal, name))
    daemon.wait()
    project.ok("clean", "--older-than", 0)
    finish(project)
    assert not any(map(is_alive, pids))
    assert (project.git("show", "main:half.txt"), project.card()["rounds"]) == ("half", 1)
    assert "Traceback" not in daemon.output.read_text()
    said = project.events("step.failed")[0]["turn"]["transcript"]
    assert "Halfway." in (project.home / "blobs" / said[:2] / said[2:]).read_text()
    assert not any(live.iterdir())


def test_cancel_ends_the_whole_tree_and_keeps_the_edits(project):
    _, pids = begin_stubborn_turn(project)
    project.ok("cancel", 1)
    wait_until(lambda: project.events("step.failed"))
    assert not any(map(is_alive, pids))
    assert project.git("show", "factory/1:half.txt") == "half"


@pytest.mark.parametrize("moment", ["recheck", "stack", "land", "landed", "tidy"])
def test_a_card_lands_exactly_once_after_a_kill(project, moment):
    kill = once(project, f"{signal_daemon(project, 'KILL')}; exit 1")
    edit = f"echo 'Too late.' | tee -a {project.home}/board/*/1-*/card.md; factory board"
    git_calls = {
        "stack": f"*merge-tree*) {kill}",
        "land": f"*--ff-only*) {kill}",
        "landed": f'*--ff-only*) {GIT} "$@"; {edit}; {kill}',
        "tidy": f"*'update-ref --stdin'*) [ -f 1.txt ] && {{ {GIT} \"$@\"; {kill}; }}",
    }
    if moment in git_calls:
        install(project, "git", f'case "$*" in {git_calls[moment]} ;; esac; exec {GIT} "$@"')
    else:
        project.configure(checks=[{"name": "suite", "command": f"[ ! -f mine ] || {kill}"}])
    user = f"cd {project.root}; touch mine; git add mine; git commit -qm Mine"
    project.script(work=f"{OWN_FILE}; {user}")
    add(project)
    finish(project, status=-signal.SIGKILL)
    finish(project)
    assert (subjects(project), works(project)) == (["Mine", "Add 1"], [(1, 1)])
    assert project.card()["commit"] == project.git("rev-parse", "main")
    assert project.git("status", "--porcelain") + project.git("branch") == "* main"


def test_detach_pause_resume_and_stop(project):
    project.script(work=OWN_FILE)
    add(project)
    project.ok("pause")
    try:
        assert "factory stop" in project.ok("start", "--detach")
        second = project.run("start")
        assert (second.returncode, "already runs" in second.stderr) == (1, True)
        wait_until(lambda: "factory resume" in (project.home / "daemon.log").read_text())
        assert project.turns() == []
        project.ok("resume")
        project.ok("wait", 1)
    finally:
        assert "has stopped" in project.ok("stop")
    assert "No daemon" in project.ok("stop")
    refused = project.run("start", "--detach", "--agent", "nobody")
    assert (refused.returncode, "no agent 'nobody'" in refused.stderr) == (2, True)


def test_until_ends_the_run_at_that_time(project):
    project.env["TZ"] = "UTC"
    assert project.run("start", "--until", "25:00").returncode == 2
    project.script(work="sleep 600")
    add(project)
    soon = datetime.now(UTC) + timedelta(seconds=4)  # A time just gone would mean tomorrow.
    project.ok("start", "--until", f"{soon:%H:%M:%S}")
    assert project.events()[-1]["ts"] >= f"{soon:%Y-%m-%dT%H:%M:%S}"
    assert project.card()["rounds"] == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs prlimit")
def test_a_full_disk_stops_the_daemon_with_a_message_and_no_damage(project):
    go = until(f"[ -f {flag(project, 'go')} ]")
    project.script(work=f"echo $FACTORY_ROUND >> turns.txt; {OWN_FILE}; touch $CONTROL/in; {go}")
    add(project, "--body", "Long enough to outgrow the daemon's output. " * 200)
    daemon = start_daemon(project)
    wait_until((project.control / "in").exists)
    size = (project.home / "events/000001.jsonl").stat().st_size + 20
    resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (size, size))
    (project.control / "go").touch()
    assert daemon.wait() == 2
    assert "disk is full" in daemon.output.read_text()
    assert "Traceback" not in daemon.output.read_text()
    finish(project)
    assert project.git("show", "main:turns.txt") == "1"  # The finished turn is not taken again.


def test_the_machine_is_kept_awake_only_while_cards_can_move(project):
    install(project, "caffeinate", f"echo $$ > {flag(project, 'awake')}; exec cat")
    project.script(work=f"{until('[ -s $CONTROL/awake ]')}; {OWN_FILE}")
    add(project)
    daemon = start_daemon(project)
    wait_until(lambda: project.events("card.landed"))
    wait_until(lambda: not is_alive((project.control / "awake").read_text()))
    assert daemon.poll() is None

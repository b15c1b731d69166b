"""A terminal that is stopped, or a process that is suspended, holds up no other command."""

import fcntl
import os
import pty
import signal
import subprocess
import sys
import termios
from contextlib import contextmanager

import psutil
import pytest

from bandit_py.store import locks
from bandit_py.store.paths import ProjectPaths
from tests.kit.project import DEADLINE_SECONDS, FACTORY, wait_until
from tests.kit.unattended import OWN_FILE, add

HOLD_AS_RELEASED = """
import fcntl, sys
files = [open(path, "a") for path in sys.argv[1:]]
for file in files:
    fcntl.flock(file, fcntl.LOCK_EX)
print("held", flush=True)
input()
"""
HOLD_THE_LOG = """
import sys
from pathlib import Path
from bandit_py.store.locks import log_lock
from bandit_py.store.paths import ProjectPaths
with log_lock(ProjectPaths(Path(sys.argv[1]), Path(sys.argv[1]))):
    print("held", flush=True)
    input()
    print("still running", flush=True)
    input()
input()
"""


@contextmanager
def holder(script, *args):
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    # The kernel ignores Ctrl+Z in a session's first process group.
    command = [sys.executable, "-c", script, *map(str, args)]
    with subprocess.Popen(command, process_group=0, **streams) as process:
        try:
            assert process.stdout.readline() == "held\n"
            yield process
        finally:
            process.kill()


def wait_until_suspended(pid):
    wait_until(lambda: psutil.Process(pid).status() == psutil.STATUS_STOPPED, "the suspension")


def is_free(path):
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_cards_land_and_commands_answer_after_ctrl_s(project):
    project.script(work=OWN_FILE)
    screen, terminal = pty.openpty()
    streams = {"stdin": terminal, "stdout": terminal, "stderr": terminal}
    daemon = subprocess.Popen([FACTORY, "start"], cwd=project.root, env=project.env, **streams)
    try:
        wait_until(lambda: project.events("daemon.started"))
        termios.tcflow(terminal, termios.TCOOFF)
        (project.home / "board/backlog/notes.txt").write_text("The daemon warns of this file.")
        add(project)
        wait_until(lambda: project.events("card.landed"))
        assert project.board()["done"] == [1]
        assert "has stopped" in project.ok("stop")
        termios.tcflow(terminal, termios.TCOON)
        shown = b""
        while b"#1" not in shown:
            shown += os.read(screen, 65536)
        assert daemon.wait(DEADLINE_SECONDS) == 0
    finally:
        daemon.kill()
        daemon.wait()
        os.close(screen)
        os.close(terminal)


def test_ctrl_z_takes_effect_once_the_lock_is_released(tmp_path):
    with holder(HOLD_THE_LOG, tmp_path) as process:
        process.send_signal(signal.SIGTSTP)
        process.stdin.write("\n")
        assert process.stdout.readline() == "still running\n"
        process.stdin.write("\n")
        wait_until_suspended(process.pid)
        assert is_free(tmp_path / "factory/log.lock")


def test_a_wait_for_a_suspended_holder_ends_with_its_name(project):
    with holder(HOLD_AS_RELEASED, project.root / ".git/factory/log.lock") as process:
        process.send_signal(signal.SIGSTOP)
        wait_until_suspended(process.pid)
        done = project.run("board")
    assert done.returncode == 1
    assert f"kill -CONT {process.pid}" in done.stderr


def test_a_wait_for_a_running_holder_names_it_and_ends(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "SILENT_WAIT_SECONDS", 0.01)
    monkeypatch.setattr(locks, "MAX_WAIT_SECONDS", 0)
    project = ProjectPaths(tmp_path, tmp_path)
    project.private_dir.mkdir()
    with (
        holder(HOLD_AS_RELEASED, project.private_dir / "log.lock") as process,
        pytest.raises(locks.LockBusyError, match=f"process {process.pid} .*Ctrl\\+Q"),
        locks.log_lock(project),
    ):
        pass


def test_stop_ends_a_suspended_daemon_and_doctor_names_it(project):
    daemon = project.spawn("start")
    (started,) = wait_until(lambda: project.events("daemon.started"))
    with locks.log_lock(ProjectPaths(project.root, project.root / ".git")):
        os.kill(started["pid"], signal.SIGSTOP)
        wait_until_suspended(started["pid"])
    try:
        assert f"kill -CONT {started['pid']}" in project.run("doctor").stdout
    finally:
        stopped = project.ok("stop")
    assert "has stopped" in stopped
    assert daemon.wait(DEADLINE_SECONDS) == 0


def test_the_locks_exclude_plain_flock_in_both_directions(tmp_path):
    project = ProjectPaths(tmp_path, tmp_path)
    path = project.private_dir / "daemon.lock"
    with locks.daemon_lock(project):
        inode = path.stat().st_ino
        assert not is_free(path)
    assert path.stat().st_ino == inode
    with holder(HOLD_AS_RELEASED, path):
        assert locks.daemon_runs(project)
    assert not locks.daemon_runs(project)


def test_doctor_says_when_the_log_cannot_be_linked(project):
    twins = project.root / ".git/factory/events"
    twins.rename(twins.with_name("aside"))
    twins.write_text("No link can be made under a file.")
    assert "`git clean -x` would delete the board" in project.run("doctor").stdout

"""Processes whose environment cannot be read, as is so for Apple's own programs on macOS."""

import os
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from bandit_py.system.process import reaper, runner
from bandit_py.system.process.watchdog import Watchdog
from bandit_py.system.workspace.pool import cache_folder
from tests.kit.project import wait_until
from tests.kit.unattended import is_alive

# Leaves a process with no environment in a session of its own, and prints its pid.
LEAVE = """
import subprocess
print(subprocess.Popen(["/bin/sleep", "600"], env={}, start_new_session=True).pid)
"""


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    (tmp_path / "cache").mkdir()
    (tmp_path / "link").symlink_to("cache")  # As /tmp and /var are on macOS.
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "link"))
    (cache_folder() / "work").mkdir(parents=True)
    return tmp_path / "link/factory/work"


@pytest.fixture
def leave():
    left = []

    def leave(folder):
        output = []
        command = runner.Command([sys.executable, "-c", LEAVE], folder, {})
        assert runner.run(command, runner.new_cancel_token(), output.append, None, lambda _: 0) == 0
        pid = int(b"".join(output))
        with suppress(psutil.NoSuchProcess):
            left.append(psutil.Process(pid))
        return pid

    yield leave
    for process in left:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def need_init_to_adopt(pid):
    if psutil.Process(pid).ppid() != reaper.INIT_PID:
        pytest.skip("a subreaper adopts orphans here, which macOS does not have")


def test_an_orphan_is_ended_in_a_workspace_and_spared_in_the_users_folder(workspace, leave):
    in_users_folder = leave(workspace.parents[2])
    need_init_to_adopt(in_users_folder)

    assert not is_alive(leave(workspace))
    assert is_alive(in_users_folder)


def test_a_system_error_from_psutil_fails_no_run_and_spares_no_orphan(
    workspace, leave, monkeypatch
):
    def environ(process):
        raise SystemError("proc_environ returned a result with an exception set")

    monkeypatch.setattr(psutil.Process, "environ", environ)  # No process on Linux causes this.
    need_init_to_adopt(leave(workspace.parents[2]))

    assert not is_alive(leave(workspace))


def test_what_a_persons_editor_runs_in_a_workspace_is_spared(workspace):
    with subprocess.Popen(["/bin/cat"], cwd=workspace, env={}, stdin=subprocess.PIPE) as editors:
        reaper.reap(runner.new_token(), workspace=workspace.resolve())
        assert editors.poll() is None


def test_a_busy_child_that_shows_no_environment_is_no_stall(workspace):
    token = runner.new_token()
    script = "import subprocess; subprocess.run(['/bin/sh', '-c', 'while :; do :; done'], env={})"
    env = os.environ | reaper.mark(token)
    with subprocess.Popen([sys.executable, "-c", script], env=env) as agent:
        try:
            (busy,) = wait_until(psutil.Process(agent.pid).children)
            watchdog = Watchdog(workspace / "unchanged", token, turn_seconds=60, stall_seconds=1)
            assert [watchdog.check(seconds) for seconds in (0, 0.5)] == [None, None]
            before = busy.cpu_times().user
            wait_until(lambda: busy.cpu_times().user > before + 0.1)
            assert watchdog.check(1.5) is None
        finally:
            reaper.reap(token)

"""`factory service`. No service is enabled or started: its command runs as a plain process."""

import plistlib
import shlex
import subprocess
from contextlib import closing
from dataclasses import replace

import pytest

from bandit_py.core.errors import FactoryError
from bandit_py.core.self_command import factory_argv
from bandit_py.core.service_files import Service, launchd_agent, systemd_unit
from tests.kit.counterparts import need_program
from tests.kit.project import DEADLINE_SECONDS, Project, wait_until

ODD = """my %h $HOME ${USER} "it's" \\n <é>"""
KEY = "dummy-value-0123456789"


@pytest.fixture
def project(tmp_path, zygote):
    with closing(Project(tmp_path, zygote, name=ODD)) as project:
        yield project.create()


def service_in(project):
    return Service(
        name="factory-test",
        folder=str(project.root),
        argv=tuple(factory_argv("start")),
        environment=project.env,
        keys_file=str(project.folder / f"{ODD}.env"),
        output_file=str(project.home / "daemon.log"),
    )


def test_systemd_accepts_the_unit_and_reads_odd_paths_as_text(project):
    analyze = need_program("systemd-analyze")
    path = f"/opt/{ODD}:{project.env['PATH']}"
    project.env |= {"PATH": f".:{path}", "SOME_API_KEY": KEY}

    printed = project.ok("service")

    [unit] = (project.folder / "home/.config/systemd/user").iterdir()
    assert KEY not in unit.read_text() + printed
    for words in (f"enable --now {unit.stem}", "enable-linger", "keys.env", f"rm {unit}"):
        assert words in printed
    env = {"HOME": project.env["HOME"], "XDG_RUNTIME_DIR": project.env["TMPDIR"], "LANG": "C.UTF-8"}
    verify = [analyze, "--user", "--man=no", "verify", unit]
    done = subprocess.run(verify, env=env, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    env["SYSTEMD_LOG_LEVEL"] = "debug"  # It then prints the unit as it has read it.
    dump = subprocess.run(verify, env=env, capture_output=True, text=True).stdout
    read = [line.strip().partition(": ")[::2] for line in dump.splitlines()]
    assert any(each.startswith(f"PATH=/opt/{ODD}:") for key, each in read if key == "Environment")
    # `$$` becomes `$` only as the command starts. The dump quotes words as a shell would.
    words = shlex.split(dict(read)["Command Line"].replace("\\$\\$", "$"))
    assert words[5:] == [str(project.root), *factory_argv("start")]


def test_the_command_reads_the_keys_and_ends_cleanly_on_stop(project):
    service = service_in(project)
    (project.folder / f"{ODD}.env").write_text(f"SOME_API_KEY='{KEY}'\n")
    project.configure(hooks={"daemon.started": f'echo "$SOME_API_KEY" >{project.control}/key'})
    project.ok("board")
    agent = plistlib.loads(launchd_agent(service))

    with subprocess.Popen(agent["ProgramArguments"], env=agent["EnvironmentVariables"]) as daemon:
        try:
            seen = project.control / "key"
            assert wait_until(lambda: seen.exists() and seen.read_text()) == f"{KEY}\n"
            project.ok("stop")
            assert daemon.wait(DEADLINE_SECONDS) == 0
        finally:
            daemon.kill()

    # Neither manager restarts what has ended with a status of its own.
    assert agent["KeepAlive"] == {"Crashed": True}
    assert b"\nRestart=on-abnormal\n" in systemd_unit(service)


@pytest.mark.parametrize("folder", ["/two\nlines", "/not-utf8-\udcff"])
def test_a_path_that_no_service_file_can_hold_is_refused(bare, folder):
    with pytest.raises(FactoryError, match="Rename that folder"):
        replace(service_in(bare), folder=folder)


def test_it_names_what_pull_requests_need_and_it_does_not_bring(project):
    assert "SSH agent" not in project.ok("service")
    project.configure(land="pr")
    printed = project.ok("service")
    assert "SSH agent" in printed
    assert "GH_TOKEN" in printed
    assert "factory worker" not in printed

import subprocess
import sys
from pathlib import Path

import pytest

from bandit_py.core.config.temporal import Temporal
from bandit_py.core.errors import FactoryError
from tests.kit.cluster import Service, free_port
from tests.kit.project import wait_until
from tests.kit.unattended import finish
from tests.remote.scripts import WORK, add_card, says


def test_a_step_says_what_it_waits_for_and_goes_on_unaided(project, cluster):
    cluster.server.kill()
    cluster.remote.kill()
    old = cluster.machine(work=WORK)
    (info := old.folder / "old/bandit_py-0.0.1.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: bandit-py\nVersion: 0.0.1\n")
    old.env["PYTHONPATH"] = str(info.parent)
    add_card(project)
    project.configure(temporal=cluster.settings(queue="earlier"))
    daemon = project.spawn("start", "--drain")
    says(daemon, f"The git remote {cluster.url} cannot be used")
    cluster.remote.start()
    says(daemon, f"The Temporal server at {cluster.address} cannot be used")
    cluster.server.start()
    says(daemon, "No worker has the agent scripted. Start one: factory worker --agent scripted")
    assert "No worker has the agent" in project.card()["reason"]
    daemon.kill()
    daemon.wait()
    project.configure(temporal=cluster.settings())
    daemon = project.spawn("start", "--drain")
    old.start()
    says(daemon, "(0.0.1). Install factory")
    doctor = project.run("doctor")
    assert (doctor.returncode, "Refused for its version" in doctor.stdout) == (1, True)
    cluster.machine(work=WORK).start()

    assert daemon.wait(90) == 0, daemon.output.read_text()
    assert old.turns() == []
    assert [failure["fault"]["kind"] for failure in project.events("step.failed")] == ["stopped"]


def test_tls_and_the_key_are_passed_through_and_the_key_goes_no_further(project, cluster):
    folder, key = cluster.folder, "made-up-key-0123456789"
    for name in ("server", "client"):
        argv = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"]
        argv += [
            "-addext",
            f"subjectAltName=DNS:{name}.test",
            "-addext",
            "basicConstraints=CA:FALSE",
        ]
        argv += ["-keyout", f"{name}.key", "-out", f"{name}.pem"]
        subprocess.run(argv, cwd=folder, check=True, capture_output=True)
    pems = [folder / name for name in ("server.pem", "server.key", "client.pem")]
    script = Path(__file__).with_name("tls_front.py")
    front = Service(folder / "front", sys.executable, script, "PORT", cluster.server.port, *pems)
    try:
        name, workers_own = "OUR_API_KEY", "made-up-token-9876543210"
        cluster.address = f"127.0.0.1:{front.port}"
        tls = {"tls_ca": str(pems[0]), "tls_server_name": "server.test", "api_key_env": name}
        project.env[name] = key
        project.configure(temporal=cluster.settings(**tls))
        assert "Temporal server at" in project.run("doctor").stdout
        project.configure(temporal=cluster.settings(**tls | {"tls_server_name": "other.test"}))
        assert "Check the TLS files" in " ".join(project.run("doctor").stdout.split())
        tls |= {"tls_cert": str(pems[2]), "tls_key": str(folder / "client.key")}
        project.configure(temporal=cluster.settings(**tls))
        blurt = 'echo "TEST_CHANGE: they use $OWN_TOKEN"'
        machine = cluster.machine(work=f'{WORK}; env >"$CONTROL/env"; {blurt}')
        machine.env |= {name: key, "OWN_TOKEN": workers_own}
        machine.start(*(f"--{flag.replace('_', '-')}={value}" for flag, value in tls.items()))
        add_card(project)
        finish(project)
        wait_until(lambda: "1 worker at" in project.run("doctor").stdout, "the doctor's word")
        assert key not in (machine.control / "env").read_text() + str(project.events())
        assert "${OWN_TOKEN}" in project.events("turn.finished")[0]["said"]["test_change"]
        assert workers_own.encode() not in cluster.git("cat-file", "--batch-all-objects", "--batch")

        for flags, words in (([], "Another worker runs"), (["--gates-only"], "never share")):
            assert words in machine.run("worker", *machine.flags(), *flags).stderr
    finally:
        front.kill()


def test_no_agent_check_or_setup_on_the_daemons_machine_inherits_the_key(project):
    def record(name):
        return f'echo "$OUR_API_KEY$OTHER" >{project.control / name}'

    project.env |= {"OUR_API_KEY": "made-up-key-0123456789", "OTHER": "inherited"}
    temporal = {"address": f"127.0.0.1:{free_port()}", "git_remote": "."}
    project.configure(temporal=temporal | {"api_key_env": "OUR_API_KEY"}, setup=record("setup"))
    project.script(request=record("agent"), clarify=record("agent"))
    project.run("plan", "A greeting")
    project.write({"README.md": "Changed."})
    project.run("check", "--check", record("check"))

    for name in ("agent", "check", "setup"):
        assert (project.control / name).read_text() == "inherited\n"


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"address": "https://temporal.test"}, "HOST:PORT"),
        ({"git_remote": "https://me:password@git.test/a"}, "credential helper"),
        ({"queue": "a/../b"}, "letters, digits"),
        ({"api_key_env": "a1b2c3d4e5f6"}, "must name a variable"),
        ({"tls_cert": "a.pem"}, "go together"),
        ({"adress": "a:1"}, "address"),
    ],
)
def test_wrong_settings_are_refused(wrong, words):
    with pytest.raises(FactoryError, match=words):
        Temporal.read({"address": "localhost:7233", "git_remote": "origin"} | wrong, "config.json")


def test_a_fault_of_the_project_names_the_worker_that_met_it(project, cluster):
    project.configure(setup="a-missing-tool")
    cluster.machine(work=WORK).start()
    add_card(project)
    says(project.spawn("start"), "project failure, no round spent: On the worker ")


def test_a_worker_that_cannot_begin_says_why(project):
    flags = ["worker", "--address", f"127.0.0.1:{free_port()}", "--git-remote", "."]
    for more, words in (
        (["--folder", "."], "is a repository already"),
        (["--api-key-env", "NO_API_KEY"], "$NO_API_KEY, which is not set"),
        (["--tls-ca", "gone.pem"], "gone.pem: No such file"),
        (["--tls-ca", "README.md"], "not in PEM form"),
        (["--agent", "cladue"], "claude"),
    ):
        done = project.run(*flags, *more)
        assert (done.returncode, words in " ".join(done.stderr.split())) == (2, True), done.stderr


def test_the_extra_is_needed_only_once_it_is_configured(project):
    (project.folder / "sitecustomize.py").write_text("import sys; sys.modules['temporalio'] = None")
    project.env["PYTHONPATH"], project.installed = str(project.folder), True
    project.script(work=WORK)
    add_card(project)
    finish(project)
    project.configure(temporal={"address": f"127.0.0.1:{free_port()}", "git_remote": "."})
    assert ".[temporalio]" in finish(project, status=2)

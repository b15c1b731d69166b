"""Several attempts at one card, with a real worker."""

from tests.kit.attempts import BASE, WORK, landed_version, script_attempt
from tests.kit.unattended import finish


def test_a_worker_compares_and_settles_attempts(project, cluster):
    project.commit(BASE)
    checks = [{"name": "test", "command": "pytest -q"}]
    project.configure(checks=checks, consult="never", probes=0, attempts=2)
    machine = cluster.machine(work=WORK, settle="echo 'READING: 2'")
    script_attempt(machine, 1, "keeps capitals")
    script_attempt(machine, 2, "complete")
    machine.start()
    project.task("Clean names of spaces and capitals")
    finish(project)

    assert landed_version(project) == "complete"
    for step in ("compare", "settle"):
        (started,) = project.events("step.started", step=step)
        assert started["queue"]
    assert "+def test_case_kept" in machine.prompt("settle")

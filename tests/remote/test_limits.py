"""A server that can run no step, what heartbeats cost, and how long a step waits."""

from datetime import timedelta

import pytest

from tests.kit.project import wait_until
from tests.kit.unattended import finish
from tests.remote.scripts import HELD, WORK, add_card, is_held


def test_a_server_without_standalone_activities_is_refused(project, cluster):
    cluster.server.kill()
    cluster.server.start("--dynamic-config-value", "activity.enableStandalone=false")
    machine = cluster.machine(work=WORK)
    add_card(project)

    doctor = project.run("doctor")
    start = project.run("start", "--drain")
    worker = machine.run("worker", *machine.flags())

    assert [done.returncode for done in (doctor, start, worker)] == [1, 2, 2]
    for said in (doctor.stdout, start.stderr, worker.stderr):
        assert "activity.enableStandalone" in said
    assert not project.events("step.started")


@pytest.mark.parametrize(("lost_seconds", "interval"), [(3600, 5), (60, 5), (6, 1)])
def test_heartbeats_are_few_but_several_fit_before_a_loss(lost_seconds, interval):
    from bandit_py.remote.worker import heartbeat_interval  # It loads the SDK.

    assert heartbeat_interval(timedelta(seconds=lost_seconds)) == interval


def sent_and_pushed(project, cluster):
    """Return the daemon, once a worker holds the card's turn and has pushed an edit."""
    project.configure(temporal=cluster.settings(wait_seconds=2, snapshot_seconds=0.5))
    machine = cluster.machine(work=f"touch early.txt; {HELD}; {WORK}").start().ready()
    add_card(project)
    daemon = project.spawn("start")
    wait_until(lambda: is_held(machine), "the turn")
    wait_until(lambda: b"-snapshot" in cluster.git("for-each-ref"), "a snapshot")
    return machine, daemon


def test_a_sent_step_gives_up_on_the_server_and_keeps_its_edits(project, cluster):
    sent_and_pushed(project, cluster)
    cluster.server.kill()

    fault = wait_until(lambda: project.events("step.failed"), "the fault")[0]["fault"]
    assert (fault["kind"], "The Temporal server at" in fault["message"]) == ("project", True)
    assert "early.txt" in project.git("ls-tree", "--name-only", "factory/1")
    assert project.card()["rounds"] == 0
    cluster.server.start()  # A worker ends sooner with it.


def test_edits_that_could_not_be_fetched_stay_on_the_git_remote(project, cluster):
    machine, daemon = sent_and_pushed(project, cluster)
    daemon.kill()
    daemon.wait()
    (machine.control / "go").touch()
    wait_until(lambda: "#1 " in machine.said, "the answer")
    cluster.remote.kill()
    daemon = project.spawn("start")
    failed = wait_until(lambda: project.events("step.failed"), "the fault")[0]
    project.ok("stop")
    daemon.wait(90)
    cluster.remote.start()
    finish(project)

    refs = cluster.git("for-each-ref", "--format=%(refname)").decode().split()
    [answer] = [ref for ref in refs if ref.endswith("-answer")]
    assert answer.replace("-answer", "-*") in failed["fault"]["message"]
    assert b"card-1.txt" in cluster.git("log", "--name-only", answer)
    assert not [ref for ref in refs if ref.endswith("-order")]

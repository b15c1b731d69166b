"""A batch whose rechecks run on a real worker."""

from tests.remote.scripts import WORK, add_card


def test_a_worker_checks_the_last_stack_for_each_card_of_a_batch(project, cluster):
    project.configure(workers=2, approval=["land"], temporal=cluster.settings())
    cluster.machine(work=WORK).start()
    add_card(project, 1)
    add_card(project, 2)
    assert project.drain().returncode == 1
    project.commit({"mine": ""}, "Mine")
    project.ok("approve", 1, 2)
    assert project.drain().returncode == 0
    assert all(start["queue"] for start in project.events("step.started", step="recheck"))
    checked = [end["result"]["commit"] for end in project.events("gate.finished", step="recheck")]
    assert checked == [project.git("rev-parse", "main")] * 2

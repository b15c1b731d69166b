"""Lasting checks with real workers: the open ones travel, and the hidden ones stay."""

from tests.kit.unattended import finish
from tests.remote.test_steps import files_of

WORK = """
case $FACTORY_CARD-$FACTORY_ROUND in
  1-*) echo open hidden >shared.txt ;;
  2-1) echo hidden more >shared.txt ;;
  2-2) echo open more >shared.txt ;;
  *) echo open hidden more >shared.txt ;;
esac"""


def test_both_kinds_guard_a_later_card(project, cluster):
    project.configure(rounds=3)
    actor = cluster.machine(work=WORK).start()
    hidden = "grep -q hidden shared.txt # HOLDOUT-SOURCE"
    project.task("First", "--check", "grep -q open shared.txt", "--holdout", hidden)
    project.task("Second", "--check", "grep -q more shared.txt", "--after", 1)
    finish(project)

    assert [each["result"].get("cause") for each in project.events("gate.finished", card=2)] == [
        "it breaks check 1 of card 1",
        "it breaks hidden check 1 of card 1",
        None,
    ]
    assert all(each["queue"] for each in project.events("step.started", card=2, step="gate"))
    exposed = cluster.git("cat-file", "--batch-all-objects", "--batch") + files_of(actor.folder)
    assert b"HOLDOUT-SOURCE" not in exposed

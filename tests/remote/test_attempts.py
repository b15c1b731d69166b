"""Several attempts at one card, with a real worker."""

from tests.kit.attempts import CHECKS, PROJECT, WORK, landed_version, script_attempt
from tests.kit.project import PASS
from tests.kit.unattended import finish

# The worker drops the first attempt's commit, so that the next step has to bring it along.
FORGET = """
if [ -f "$CONTROL/first" ]; then
  git -C {root} reflog expire --expire=now --all
  git -C {root} prune --expire=now
  git -C {root} cat-file -e "$(cat "$CONTROL/first")" 2>/dev/null || touch "$CONTROL/forgotten"
else
  git -C {root} for-each-ref --format='%(objectname)' refs/heads >"$CONTROL/first"
fi
"""


def test_a_worker_compares_and_settles_attempts(project, cluster):
    project.commit(PROJECT)
    project.configure(checks=CHECKS, consult="never", probes=0, attempts=2)
    machine = cluster.machine(work=WORK, settle="echo 'READING: 2'")
    machine.script(grade=FORGET.format(root=machine.root) + PASS)
    script_attempt(machine, 1, "keeps capitals")
    script_attempt(machine, 2, "complete")
    machine.start()
    project.task("Clean names of spaces and capitals")
    finish(project)

    assert landed_version(project) == "complete"
    assert (machine.control / "forgotten").exists()
    for step in ("compare", "settle"):
        (started,) = project.events("step.started", step=step)
        assert started["queue"]
    assert "+def test_case_kept" in machine.prompt("settle")

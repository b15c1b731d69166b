"""Records a release: what it offers to scripts, and a project that it left in mid-run.

Copy this folder into a checkout of the release, and run there, with a new folder for the record:
.venv/bin/python -m tests.released.record FOLDER
"""

import json
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.kit.project import Project, wait_until
from tests.released import observations

WORK = 'echo "card $FACTORY_CARD" >"$FACTORY_CARD.txt"'
WAIT = 'while [ -d "$CONTROL" ]; do sleep 0.1; done'


def main():
    record = Path(sys.argv[1])
    record.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        seen = {
            "commands": observations.commands(),
            "files": observations.files(),
            "mcp": observations.mcp_tools(_project(scratch, "mcp").create()),
            "readings": observations.readings(_project(scratch, "readings")),
            "session": observations.session(_project(scratch, "session").create()),
        }
        for name, value in seen.items():
            entries = (f"{json.dumps(key)}: {json.dumps(part)}" for key, part in value.items())
            (record / f"{name}.json").write_text("{\n" + ",\n".join(entries) + "\n}\n")
        project = _project(scratch, "night").create(rounds=1, workers=4)
        _leave_in_mid_run(project)
        with tarfile.open(record / "project.tar.xz", "w:xz") as archive:
            archive.add(project.root, ".", filter=_without_samples)


def _project(scratch, name):
    project = Project(Path(scratch, name), None)
    project.installed = True
    return project


def _leave_in_mid_run(project):
    """Leave a card of each kind, and kill the daemon during a work turn and a grading turn."""
    project.script(work=f'{WORK}; if [ "$FACTORY_CARD" = 4 ]; then {WAIT}; fi')
    project.script(grade=f"if [ $FACTORY_CARD = 5 ]; then {WAIT}; fi; echo 'VERDICT: pass'")
    project.task("Is done", "--check", "test -f 1.txt", "--holdout", "grep -q card 1.txt")
    project.task("Waits for approval", "--check", "test -f 2.txt", "--review")
    project.task("Is red", "--check", "test -f other.txt")
    project.drain()
    project.commit({"notes.txt": "A person's own commit.\n"}, "Add notes")
    project.task("Is at work", "--check", "test -f 4.txt")
    project.task("Is being graded", "--check", "test -f 5.txt", "--holdout", "test -s 5.txt")
    project.task("Comes later", "--check", "test -f 6.txt", "--after", 2)
    daemon = project.spawn("start")
    wait_until(lambda: {"4 work actor 1", "5 grade grader 1"} <= set(project.turns()))
    daemon.kill()
    daemon.wait()


def _without_samples(member):
    return None if member.name.endswith(".sample") else member


if __name__ == "__main__":
    main()

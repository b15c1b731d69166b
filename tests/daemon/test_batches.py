import shutil
import signal
import sys

import pytest

from tests.kit.unattended import (
    OWN_FILE,
    add,
    finish,
    flag,
    install,
    once,
    signal_daemon,
    subjects,
)

GIT = shutil.which("git")


def approved_after_a_commit(project, cards):
    project.script(work=OWN_FILE)
    for _ in range(cards):
        add(project, "--review")
    finish(project, status=1)
    project.commit({"mine": ""}, "Mine")
    project.ok("approve", *range(1, cards + 1))


def test_a_batch_takes_one_run_and_one_move_and_lands_once_after_a_kill(bare):
    suite = f"[ ! -f mine ] || echo *.txt >> {flag(bare, 'runs')}"
    project = bare.create(checks=[{"name": "suite", "command": suite}], workers=3)
    approved_after_a_commit(project, 3)
    kill = once(project, f"{signal_daemon(project, 'KILL')}; exit 1")
    script = f'case "$*" in *--ff-only*) {GIT} "$@"; {kill} ;; esac; exec {GIT} "$@"'
    install(project, "git", script)
    finish(project, status=-signal.SIGKILL)
    finish(project)
    assert (project.control / "runs").read_text() == "1.txt 2.txt 3.txt\n"
    assert subjects(project) == ["Mine", "Add 1", "Add 2", "Add 3"]
    assert project.git("log", "-1", "--format=%s", "main@{1}") == "Mine"
    commits = project.git("rev-list", "--reverse", "main~3..main").split()
    assert [event["commit"] for event in project.events("card.landed")] == commits
    assert f"checked on {commits[-1][:8]}" in project.ok("card", 1)


def test_the_others_pass_a_card_that_the_users_file_blocks(project):
    approved_after_a_commit(project, 3)
    project.write({"2.txt": "mine"})
    finish(project, status=1)
    assert project.events("step.started", step="land")[0]["batch"]["cards"] == [1, 2, 3]
    assert (subjects(project), project.board()["review"]) == (["Mine", "Add 1", "Add 3"], [2])
    assert (project.root / "2.txt").read_text() == "mine"


NEW_TEST = """import os, pytest
def test_new():
    if os.path.exists("off"):
        pytest.skip("It is off.")
    assert os.environ.get("EXCUSED") or not os.path.exists("2.txt")
"""
CHEATS = {
    "skips it": "touch off",
    "rigs it": 'echo \'import os; os.environ["EXCUSED"] = "1"\' > tests/conftest.py',
}


@pytest.mark.parametrize("cheat", CHEATS)
def test_a_card_is_held_to_the_test_that_another_of_its_batch_adds(bare, cheat):
    suite = f"{sys.executable} -m pytest -q -p no:cacheprovider"
    files = {"tests/test_old.py": "def test_old():\n    pass\n", ".gitignore": "__pycache__\n"}
    checks = [{"name": "suite", "command": suite}]
    project = bare.create(files, checks=checks, rounds=1, workers=2, probes=0, concerns="note")
    (project.control / "new").write_text(NEW_TEST)
    first = f"cp {flag(project, 'new')} tests/test_new.py"
    project.script(work=f"{OWN_FILE}; case $FACTORY_CARD in 1) {first};; *) {CHEATS[cheat]};; esac")
    add(project, "--review")
    add(project, "--review")
    finish(project, status=1)
    project.commit({"mine": ""}, "Mine")
    project.ok("approve", 1, 2)
    project.drain()
    rechecks = project.events("gate.finished", step="recheck")
    shared = [(end["card"], end["result"].get("faked")) for end in rechecks if end.get("batch")]
    assert [(card, bool(faked)) for card, faked in shared] == [(1, False), (2, True)]
    assert not any(event.get("batch") for event in project.events("step.started", step="land"))

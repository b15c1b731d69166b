"""A finished turn is paid for once, whatever keeps it from being stored."""

import subprocess

import pytest

from tests.kit.counterparts import missing, need_program
from tests.kit.project import DEADLINE_SECONDS, wait_until

WORK = "echo actor > actor.txt; echo 'VERIFICATION_COMMAND: grep -q actor actor.txt'"
FILL = "mkdir $CONTROL/filled 2>/dev/null && cat /dev/zero >$CONTROL/../disk/ballast 2>/dev/null"
# Frees the disk once the daemon has met it, and starts a daemon again if that one gave up.
DRAIN = """
factory start --drain >$OUTPUT 2>&1 &
until grep -qi 'disk is full\\|no space' $OUTPUT || ! kill -0 $! 2>/dev/null; do sleep 0.05; done
rm $DISK/ballast
wait
factory start --drain >>$OUTPUT 2>&1
"""


def drain_on_small_disk(project, holds_project):
    """Drain with the cache, and perhaps the project, on a real file system of a few megabytes."""
    isolate = [need_program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*isolate, "true"], capture_output=True).returncode:
        missing("a small disk needs user namespaces")
    disk = project.folder / "disk"
    disk.mkdir()
    script = DRAIN
    if holds_project:
        back = f"rm -rf {project.root}; cp -a $DISK/project {project.root}"
        script = f"cp -a {project.root} $DISK/project; cd $DISK/project\n{DRAIN}\n{back}"
    output = project.folder / "output"
    env = project.env | {"XDG_CACHE_HOME": str(disk), "DISK": str(disk), "OUTPUT": str(output)}
    command = [*isolate, "sh", "-c", f"mount -t tmpfs -o size=8m none $DISK || exit\n{script}"]
    subprocess.run(command, cwd=project.root, env=env, timeout=DEADLINE_SECONDS)
    assert project.board()["done"] == [1], output.read_text()


def assert_paid_once(project):
    assert project.turns() == ["1 work actor 1", "1 grade grader 1"]
    assert project.git("show", "main:actor.txt") == "actor"
    assert "grep -q actor" in project.ok("card", 1)
    assert not list(project.folder.glob("home/.cache/factory/workspaces/*/*/lease.json"))


@pytest.mark.parametrize("holds_project", [False, True])
def test_a_turn_that_ends_on_a_full_disk_is_stored_later(project, holds_project):
    project.script(work=f"{WORK}; {FILL}; true")
    project.task("Write it", "--check", "test -f actor.txt")
    drain_on_small_disk(project, holds_project)
    assert_paid_once(project)


def test_a_turn_that_could_not_write_costs_no_round(project):
    project.script(work=f"{FILL}; echo actor > actor.txt; true")
    project.task("Write it", "--check", "test -s actor.txt")
    drain_on_small_disk(project, holds_project=False)
    assert project.turns() == ["1 work actor 1", "1 work actor 1", "1 grade grader 1"]
    assert "The disk was full" in project.prompt()


def test_a_check_that_could_not_write_costs_no_round(project):
    project.script(work=WORK)
    fill = FILL.replace("$CONTROL", str(project.control))
    project.task("Write it", "--check", f"test -f actor.txt && {{ {fill}; echo x >built; }}")
    drain_on_small_disk(project, holds_project=False)
    assert_paid_once(project)


def test_a_turn_outlives_a_rename_of_the_project(project):
    renamed = project.folder / "renamed"
    project.script(work=f"{WORK}; mv {project.root} {renamed} 2>/dev/null; true")
    project.task("Write it", "--check", "test -f actor.txt")
    project.drain()
    project.root = renamed
    project.home = renamed / ".bandit"
    assert project.drain().returncode == 0
    assert_paid_once(project)


def test_a_turn_waits_while_git_can_write_no_ref(project):
    refs = project.root / ".git/refs/factory"
    project.script(work=f"{WORK}; rm -r {refs}; touch {refs}")
    project.task("Write it", "--check", "test -f actor.txt")
    daemon = project.spawn("start", "--drain")
    wait_until(lambda: project.events("step.failed"), "the failure")
    refs.unlink()
    assert daemon.wait(DEADLINE_SECONDS) == 0
    assert_paid_once(project)


def test_what_was_not_committed_is_told_to_the_actor_the_grader_and_the_person(project):
    stray = "git worktree add -q --detach .claude/worktrees/copy"
    project.script(work=f"if [ $FACTORY_ROUND = 1 ]; then {stray}; touch a; else {WORK}; fi")
    project.task("Write it", "--check", "test -f actor.txt")
    assert project.drain().returncode == 0
    for text in (project.prompt(), project.prompt("grade"), project.ok("card", 1)):
        assert ".claude/worktrees/copy" in text

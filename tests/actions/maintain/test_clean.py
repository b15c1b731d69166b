"""`clean` frees space in any state, and removes nobody's work."""

import os
import resource
import subprocess
from pathlib import Path

from bandit_py.store import pruning
from tests.kit.project import FACTORY, wait_until
from tests.kit.unattended import OWN_FILE, add


def land_one(project):
    project.script(work=OWN_FILE)
    add(project)
    project.ok("start", "--drain")


def rounds(project):
    return project.git("for-each-ref", "--format=%(refname)", "refs/factory/rounds").split()


def test_clean_works_when_no_file_can_grow(project):
    land_one(project)
    vault = project.root / ".git/factory"
    (vault / "snapshot.db").unlink()
    (project.home / "board/backlog/new.md").write_text("# A card that waits to be taken in\n")
    assert any((vault / "checks").iterdir())
    done = subprocess.run(
        [FACTORY, "clean"],
        cwd=project.root,
        env=project.env,
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)),
    )
    assert done.returncode == 0, done.stderr
    assert not (vault / "checks").exists()


def test_clean_frees_the_results_of_checks_beside_a_daemon(project):
    project.script(work=OWN_FILE)
    project.spawn("start")
    add(project)
    wait_until(lambda: project.events("card.landed"))
    assert "keeps its workspaces" in project.ok("clean")
    assert not (project.root / ".git/factory/checks").exists()
    add(project)
    wait_until(lambda: project.events("card.landed", card=2))


def test_clean_keeps_refs_and_folders_that_are_the_only_copy(project):
    land_one(project)
    opened = Path(project.ok("open", 1).strip())
    (opened / "1.txt").write_text("An idea.")
    project.git("-C", str(opened), "stash")
    other = project.git("commit-tree", "HEAD^{tree}", "-m", "Card 1 of another board")
    others_ref = f"refs/factory/rounds/1-{other[:12]}"
    project.git("update-ref", others_ref, other)
    before = rounds(project)
    project.git("reset", "--quiet", "--hard", "HEAD^")
    project.ok("clean", "--older-than", 0)
    assert rounds(project) == before
    project.git("reset", "--quiet", "--hard", "HEAD@{1}")
    project.ok("clean", "--older-than", 0)
    assert rounds(project) == [others_ref]
    assert project.git("-C", str(opened), "stash", "list")


def test_a_daemon_prunes_its_output_and_old_leftovers(project):
    output = project.home / "daemon.log"
    output.write_bytes(b"An old line.\n" * (pruning.MAX_OUTPUT_BYTES // 10) + b"The last line.\n")
    live = project.root / ".git/factory/live"
    live.mkdir(exist_ok=True)
    (live / "old").touch()
    (live / "fresh").touch()
    os.utime(live / "old", (0, 0))
    project.ok("start", "--drain")
    assert output.stat().st_size <= pruning.KEPT_OUTPUT_BYTES
    assert output.read_bytes().endswith(b"An old line.\nThe last line.\n")
    assert [path.name for path in live.iterdir()] == ["fresh"]

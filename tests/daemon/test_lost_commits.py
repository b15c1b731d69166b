"""What the factory says and does when the user rewrites a branch that cards have landed on."""

import shutil

import pytest

from bandit_py.system.git.repository import Git
from bandit_py.system.git.rewritten_history import HistoryRewrite
from tests.kit.unattended import OWN_FILE, add, finish, install, works

LOST = "no longer on main"


@pytest.fixture
def landed(project):
    """Return a project in which card 1 has landed."""
    project.script(work=OWN_FILE)
    add(project)
    finish(project)
    return project


def is_lost(project):
    return LOST in (project.card()["reason"] or "")


def squash(project, count):
    project.git("reset", "-q", "--soft", f"HEAD~{count}")
    project.git("commit", "-qm", "Squashed")


def test_a_lost_commit_is_told_and_holds_up_what_needs_it_until_it_is_back(landed):
    commit = landed.card()["commit"]
    add(landed, "--after", 1)
    add(landed)
    landed.git("reset", "-q", "--hard", "HEAD~1")
    finish(landed, status=1)
    assert works(landed) == [(1, 1), (3, 1)]
    for command in (["board"], ["card", 1], ["report"]):
        assert f"git cherry-pick {commit[:12]}" in " ".join(landed.ok(*command).split())
    assert LOST in landed.card(2)["reason"]
    assert LOST in landed.run("revert", 1).stderr
    assert landed.run("wait", 2).returncode == 1
    landed.git("reflog", "expire", "--expire=now", "--all")
    landed.git("gc", "-q", "--prune=now")
    landed.git("cherry-pick", commit)
    finish(landed)
    assert not is_lost(landed)


def test_a_squash_and_later_changes_are_no_loss_but_dropping_the_squash_is(landed):
    landed.commit({"1.txt": "changed\n"})
    squash(landed, 2)
    assert not is_lost(landed)
    landed.commit({"1.txt": "changed again\n"})
    assert not is_lost(landed)
    landed.git("reset", "-q", "--hard", "HEAD~2")
    landed.commit({"1.txt": "something else\n"}, "Theirs\n\nFactory-Card: 2")
    assert is_lost(landed)
    landed.ok("cancel", 1)
    assert "no longer" not in landed.ok("board")


def test_a_squash_that_moves_the_file_is_no_loss_and_neither_is_its_rebase(landed):
    landed.git("mv", "1.txt", "moved.txt")
    landed.commit({})
    squash(landed, 2)
    assert not is_lost(landed)
    landed.git("switch", "-qc", "upstream", "HEAD~1")
    landed.commit({"other": ""})
    landed.git("rebase", "-q", "upstream", "main")
    assert not is_lost(landed)


def test_a_rewrite_is_followed_although_another_card_has_landed_on_top_of_it(project):
    first = project.commit({"1.txt": "done"}, "Add 1\n\nFactory-Card: 1")
    project.git("commit", "--amend", "-qm", "Reworded")
    reworded = project.git("rev-parse", "HEAD")
    second = project.commit({"2.txt": "done"}, "Add 2\n\nFactory-Card: 2")
    rewrite = HistoryRewrite(Git(project.root, project.env), "main", (first, second), second)
    assert rewrite.find_new_commit(1, first, first).id == reworded


def test_a_commit_that_was_pruned_before_the_factory_looked_is_lost(landed):
    landed.git("reset", "-q", "--hard", "HEAD~1")
    landed.git("reflog", "expire", "--expire=now", "--all")
    landed.git("gc", "-q", "--prune=now")
    assert is_lost(landed)
    landed.ok("retry", 1)
    finish(landed)
    assert landed.card()["reason"] is None


def test_a_target_that_has_not_moved_is_not_read_again(landed):
    landed.commit({"mine": ""})
    landed.ok("board")
    landed.git("pack-refs", "--all")
    calls = landed.control / "calls"
    calls.touch()
    install(landed, "git", f'echo "$*" >> {calls}; exec {shutil.which("git")} "$@"')
    landed.ok("board")
    assert not {"rev-list", "show-ref", "merge-base"}.intersection(calls.read_text().split())


@pytest.mark.parametrize("has_conflict", [False, True])
def test_a_rebased_card_can_be_reverted(project, has_conflict):
    project.script(work=f"{OWN_FILE}; echo Card. > README.md")
    add(project)
    finish(project)
    project.git("switch", "-qc", "upstream", "HEAD~1")
    project.commit({"README.md" if has_conflict else "other": "Upstream.\n"})
    project.git("rebase", "-q", "-Xtheirs", "upstream", "main")
    project.ok("revert", 1)
    assert project.git("diff", "upstream", "main") == ""
    assert "reverted by card 2" in project.card()["reason"]


@pytest.mark.parametrize("then", ["cancel", "approve"])
def test_a_retry_does_not_lose_the_landed_commit(landed, then):
    commit = landed.card()["commit"]
    landed.ok("retry", 1)
    if then == "approve":
        landed.drain()
        landed.run("approve", 1)
        finish(landed)
        assert landed.card()["commit"] == commit
    else:
        landed.ok("cancel", 1)
    landed.ok("revert", 1)
    assert not (landed.root / "1.txt").exists()


def test_a_card_that_landed_twice_is_reverted_one_commit_at_a_time(landed):
    landed.script(work="touch more")
    landed.ok("retry", 1, "--check", "test -f more")
    finish(landed)
    assert "again" in landed.run("revert", 1).stderr
    landed.ok("revert", 1)
    assert landed.git("ls-files") == "README.md"
    assert "reverted already" in landed.run("revert", 1).stderr

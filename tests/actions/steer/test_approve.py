"""What a person approves is what they were shown."""

import re
from pathlib import Path

import pytest


@pytest.fixture
def held(project):
    project.script(work="echo made >work.txt")
    project.task("A card", "--check", "test -f work.txt", "--review")
    project.drain()
    return project


def commit_on_branch(project, files, message):
    project.git("switch", "--quiet", "factory/1")
    commit = project.commit(files, message)
    project.git("switch", "--quiet", "main")
    return commit


def test_a_named_commit_is_approved_only_while_it_is_the_cards_work(held):
    seen = held.card()["head"]
    assert seen in held.ok("card", 1)
    later = commit_on_branch(held, {"extra.txt": "unseen"}, "Slip this in")
    for name in (seen, "factory/1", later[:3], ""):
        refused = held.run("approve", 1, "--commit", name)
        assert refused.returncode == 1
        assert "Slip this in" in refused.stderr
    assert held.run("approve", 1, 1, "--commit", later).returncode == 2
    assert not held.events("card.approved")
    held.ok("approve", 1, "--commit", later[:7].upper())
    assert [event["head"] for event in held.events("card.approved")] == [later]


def test_plain_approval_says_what_is_new_since_the_hold(held):
    commit_on_branch(held, {"extra.txt": "unseen"}, "Slip this in")
    said = held.ok("approve", 1)
    assert "1 commit with changes to extra.txt: Slip this in (Test)" in said
    assert "No grader has read this commit." in said


def test_plain_approval_says_that_the_branch_was_rewritten(held):
    held.git("switch", "--quiet", "factory/1")
    held.write({"work.txt": "amended"})
    held.git("commit", "--quiet", "--all", "--amend", "--no-edit")
    held.git("switch", "--quiet", "main")
    assert "rewritten since the card was held, with changes to work.txt" in held.ok("approve", 1)


def test_edits_in_the_opened_folder_are_named_and_can_be_applied(held):
    opened = Path(held.ok("open", 1).strip())
    (opened / "work.txt").write_text("mended")
    approved = held.run("approve", 1)
    assert approved.returncode == 0
    assert "No grader" not in approved.stdout
    assert "Your edits to work.txt are not part of card 1" in approved.stderr
    held.drain()
    assert held.git("show", "main:work.txt") == "made"
    held.git("cherry-pick", re.search(r"git cherry-pick (\w+)", approved.stderr)[1])
    assert held.git("show", "main:work.txt") == "mended"


def test_opened_edits_that_reached_the_branch_bring_no_warning(held):
    opened = Path(held.ok("open", 1).strip())
    (opened / "work.txt").write_text("mended")
    commit_on_branch(held, {"work.txt": "mended"}, "Mend it")
    assert held.run("approve", 1).stderr == ""


def test_a_plan_is_not_approved_by_naming_a_commit(project):
    project.configure(approval=["plan"])
    project.task("A card")
    project.drain()
    refused = project.run("approve", 1, "--commit", project.git("rev-parse", "HEAD"))
    assert (refused.returncode, project.events("card.approved")) == (1, [])
    assert "waits with its plan" in refused.stderr


def test_a_note_that_is_only_a_cards_number_brings_a_warning(project):
    project.task("One")
    project.task("Two")
    assert "'2' is taken as a note" in project.run("retry", 1, 2).stderr
    for words in (["3"], ["2 it is"], ["--note", "2"]):
        assert project.run("retry", 1, *words).stderr == ""
    assert [event["note"] for event in project.events("card.retried")] == ["2", "3", "2 it is", "2"]


def prune(project):
    """Have git forget every commit that no branch holds."""
    for ref in project.git("for-each-ref", "--format=%(refname)").split():
        if not ref.startswith("refs/heads/"):
            project.git("update-ref", "-d", ref)
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--quiet", "--prune=now")


def test_work_that_git_has_pruned_is_not_approved(held):
    head = held.card()["head"]
    held.git("branch", "--quiet", "-D", "factory/1")
    prune(held)
    refused = held.run("approve", 1)
    assert (refused.returncode, held.events("card.approved")) == (1, [])
    assert f"no longer has commit {head[:8]}" in refused.stderr
    assert "run `factory retry 1`. The daemon then reports the loss" in refused.stderr
    held.ok("retry", 1)
    held.drain()
    assert "`factory retry 1` starts the card again" in held.run("approve", 1).stderr
    held.ok("retry", 1)
    held.drain()
    assert "Approved card 1" in held.ok("approve", 1)


def test_a_rewritten_branch_is_approved_though_the_held_commit_is_pruned(held):
    held.git("switch", "--quiet", "factory/1")
    held.git("commit", "--quiet", "--amend", "--message", "Reworded")
    held.git("switch", "--quiet", "main")
    prune(held)
    assert "rewritten since the card was held. " in held.ok("approve", 1)


def test_a_card_in_the_backlog_needs_no_approval_and_no_retry(project):
    project.task("A card")
    for command in ("approve", "retry"):
        refused = project.run(command, 1)
        assert refused.returncode == 1
        assert "Card 1 is in the backlog" in refused.stderr

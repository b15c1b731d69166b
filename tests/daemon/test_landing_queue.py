import pytest

from tests.kit.project import Project, wait_until
from tests.kit.unattended import (
    OWN_FILE,
    add,
    finish,
    flag,
    start_daemon,
    subjects,
    works,
)


def ready_together(project, cards):
    for _ in range(cards):
        add(project, "--review")
    finish(project, "--workers", cards, status=1)
    project.ok("approve", *range(1, cards + 1))


def test_a_red_batch_is_split_and_the_failing_card_drops_out(bare):
    """Cards 1 and 2 are green alone and red together."""
    record = f"echo $(ls *.txt) >> {flag(bare, 'green')}"
    suite = f"if [ -f 1.txt -a -f 2.txt ]; then exit 1; fi; {record}"
    project = bare.create(checks=[{"name": "suite", "command": suite}], rounds=1, workers=4)
    project.script(work=OWN_FILE)
    ready_together(project, 4)
    finish(project, status=1)
    assert subjects(project) == ["Add 1", "Add 3", "Add 4"]
    assert project.events("gate.finished", step="recheck")[0]["batch"]["cards"] == [2, 3, 4]
    green = (project.control / "green").read_text().splitlines()
    assert {"1.txt", "1.txt 3.txt 4.txt"} <= set(green)
    assert "suite" in project.events("card.returned", card=2)[0]["cause"]
    assert (2, 2) in works(project)
    assert project.board()["review"] == [2]


def test_a_conflict_goes_back_to_the_actor_with_its_cause(project):
    resolve = "if grep -q '<<<<' README.md; then echo both; else echo $FACTORY_CARD; fi"
    project.script(work=f"text=$({resolve}); echo $text > README.md; {OWN_FILE}")
    add(project), add(project)
    finish(project)
    [returned] = project.events("card.returned")
    assert "README.md" in returned["cause"]
    assert "README.md" in project.prompt("work", returned["card"])
    assert (project.root / "README.md").read_text() == "both\n"


def test_the_actors_check_outlives_a_conflict(project):
    rival = f"cd {project.root} && echo user > README.md && git commit -qam Mine"
    first = f"echo agent > README.md; {rival}; echo VERIFICATION_COMMAND: grep agent README.md"
    project.script(work=f"if [ $FACTORY_ROUND = 1 ]; then {first}; else echo agent > README.md; fi")
    project.task()
    finish(project)
    assert (project.card()["rounds"], project.card()["evidence"]) == (2, "shown")


def test_a_card_that_conflicts_every_time_stops(project):
    rival = f"cd {project.root} && echo user $FACTORY_ROUND > README.md && git commit -qam Mine"
    project.script(work=f"echo agent $FACTORY_ROUND > README.md; {OWN_FILE}; {rival}")
    add(project)
    finish(project, status=1)
    assert "went back to the actor 3 times" in project.card()["reason"]
    assert set(subjects(project)) == {"Mine"}


def test_a_target_that_broke_and_was_mended_lets_the_queue_go_on(bare):
    project = bare.create(checks=[{"name": "suite", "command": "test ! -f broken"}])
    project.script(work=OWN_FILE)
    ready_together(project, 1)
    project.commit({"broken": ""}, "Break")
    start_daemon(project)
    wait_until(lambda: project.events("step.failed", step="recheck"))
    (project.root / "broken").unlink()
    project.commit({}, "Mend")
    wait_until(lambda: project.events("card.landed"))
    assert (subjects(project), works(project)) == (["Break", "Mend", "Add 1"], [(1, 1)])


def test_the_user_commits_switches_and_keeps_edits_meanwhile(project):
    user = (
        f"cd {project.root}; echo 1 > mine; git add mine; git commit -qm Mine; "
        "git switch -qc other; echo staged > mine; git add mine; echo dirty > README.md"
    )
    project.script(work=f"{OWN_FILE}; {user}")
    add(project)
    finish(project)
    assert (subjects(project), subjects(project, "other")) == (["Mine", "Add 1"], ["Mine"])
    assert project.git("status", "--porcelain", "-b") == "## other\n M README.md\nM  mine"
    assert project.events("gate.finished", step="recheck")


@pytest.mark.parametrize("ignored", [False, True])
def test_an_untracked_file_in_the_way_survives_and_so_does_the_work(project, ignored):
    project.script(work=OWN_FILE)
    add(project, "--review")
    finish(project, status=1)
    project.write({"1.txt": "mine", ".gitignore": "1.txt" * ignored})
    project.ok("approve", 1)
    finish(project, status=1)
    assert "1.txt" in project.card()["reason"]
    assert (project.root / "1.txt").read_text() == "mine"
    assert project.git("show", "factory/1:1.txt") == "done"
    assert len(project.events("landing.missed")) == 1
    (project.root / "1.txt").unlink()
    project.ok("retry", 1)
    finish(project)
    assert works(project) == [(1, 1)]


def test_a_detached_head_is_refused_unless_the_card_names_its_target(project):
    project.git("switch", "-q", "--detach")
    refused = project.run("task", "A card")
    assert (refused.returncode, "--onto" in refused.stderr) == (2, True)
    project.script(work=OWN_FILE)
    add(project, "--onto", "main")
    finish(project)
    assert (subjects(project), (project.root / "1.txt").exists()) == (["Add 1"], False)


def test_a_dirty_target_in_a_second_worktree(project):
    second = project.folder / "second"
    project.git("worktree", "add", "-q", "-b", "topic", str(second))
    (second / "README.md").write_text("dirty")
    project.script(work=f"{OWN_FILE}; [ $FACTORY_CARD = 1 ] || echo agent > README.md")
    add(project, "--onto", "topic"), add(project, "--onto", "topic")
    finish(project, status=1)
    assert (subjects(project, "topic"), project.board()["review"]) == (["Add 1"], [2])
    assert project.git("-C", str(second), "status", "--porcelain") == "M README.md"
    assert (second / "README.md").read_text() == "dirty"


def test_a_cards_branch_that_the_user_has_checked_out_is_not_deleted(project):
    project.script(work=OWN_FILE)
    ready_together(project, 1)
    project.git("worktree", "add", "-q", str(project.folder / "second"), "factory/1")
    finish(project)
    assert project.git("-C", str(project.folder / "second"), "status", "--porcelain") == ""


def test_land_branch_leaves_the_target_alone_and_dependents_stack(bare):
    project = bare.create(land="branch", commit_template="conventional")
    project.script(work=OWN_FILE)
    add(project), add(project), add(project, "--after", 1), add(project, "--after", 2, "--after", 3)
    finish(project)
    assert subjects(project) == []
    assert subjects(project, "factory/3") == ["feat: add 1", "feat: add 3"]
    files = project.git("ls-tree", "--name-only", "factory/4").split()
    assert files == ["1.txt", "2.txt", "3.txt", "4.txt", "README.md"]
    project.git("merge", "-q", "factory/1")
    project.ok("clean", "--older-than", 0)
    branches = project.git("branch", "--format=%(refname:short)").split()
    assert branches == ["factory/2", "factory/3", "factory/4", "main"]


@pytest.mark.parametrize(
    ("hook", "script", "words"),
    [
        ("pre-commit", "git diff --cached --name-only | grep 1.txt && exit 1", "exited 1"),
        ("commit-msg", 'grep -q "Add 1" "$1" && sleep 600', "killed after"),
    ],
)
def test_a_hook_that_fails_or_hangs_holds_only_its_card(bare, hook, script, words):
    project = bare.create()
    project.write({f".git/hooks/{hook}": f"#!/bin/sh\n{script}\nexit 0\n"})
    (project.root / ".git/hooks" / hook).chmod(0o755)
    project.script(work=OWN_FILE)
    add(project), add(project)
    if "sleep" in script:  # A hook that passes must not meet the short limit.
        project.configure(hook_seconds=0.2)
        finish(project, "--only", 1, status=1)
        project.configure(hook_seconds=600)
    finish(project, status=1)
    assert words in project.card()["reason"]
    assert (subjects(project), project.git("show", "factory/1:1.txt")) == (["Add 2"], "done")


def test_odd_names_and_no_identity(bare, tmp_path, zygote):
    project = Project(tmp_path, zygote, name="my 'pro$ject' é[1]").create()
    project.env = bare.env
    branch = "fix/#1-$(x)&é\u00a0{a}"
    project.git("switch", "-qc", branch)
    project.git("branch", "factory")
    project.git("tag", branch)
    (tmp_path / "home/.gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    project.script(work=f"{OWN_FILE}; echo x > \"$(printf -- '-a b\\n*é')$FACTORY_CARD\"")
    add(project), add(project)
    finish(project)
    project.ok("revert", 1)
    project.ok("clean", "--older-than", 0)
    assert subjects(project, branch)[2:] == ["Revert card 1: Add 1"]
    assert [path.name for path in project.root.glob("-*")] == ["-a b\n*é2"]
    assert project.git("status", "--porcelain") == ""

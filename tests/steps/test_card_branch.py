"""What people do to a card's branch, and what `git gc` does to its work."""

import pytest

from tests.kit.project import PASS

WORK = "echo actor > actor.txt"


def person_commits(project, edit="echo person > person.txt", options="", stays=False):
    """A script that commits once on the card's branch, from a worktree of the person's."""
    desk = project.folder / "desk"
    leave = "true" if stays else f"git -C {project.root} worktree remove {desk}"
    return f"""if mkdir $CONTROL/committed; then (
        cd {project.root}; git branch factory/1 main; git worktree add -q {desk} factory/1
        cd {desk}; {edit}; git add -A; git commit -q {options} -m 'By a person'
        cd {project.root}; {leave}
    ) fi >>$CONTROL/person.log 2>&1
    """


def run(project, script):
    project.git("-c", f"alias.script=!CONTROL={project.control}; {script}", "script")


def held(project, work=WORK):
    project.script(work=work)
    project.task("Write it", "--check", "test -f actor.txt", "--review")
    project.drain()
    assert project.board()["review"] == [1]


def on_main(project):
    return set(project.git("ls-tree", "-r", "--name-only", "main").split()) - {"README.md"}


def prune(project):
    project.git("reflog", "expire", "--expire=now", "--all")
    project.git("gc", "--quiet", "--prune=now")


@pytest.mark.parametrize("step", ["work", "grade"])
def test_a_commit_during_a_turn_is_gated_and_lands(project, step):
    scripts = {"work": WORK, "grade": PASS}
    scripts[step] = person_commits(project) + scripts[step]
    project.script(**scripts)
    project.task("Write it", "--check", "test -f actor.txt")
    assert project.drain().returncode == 0
    assert on_main(project) == {"actor.txt", "person.txt"}
    gated = project.events("gate.finished")[-1]["result"]["commit"]
    assert project.git("show", f"{gated}:person.txt") == "person"
    assert project.card()["rounds"] == 1
    assert project.git("branch", "--list", "factory/*") == ""


def test_a_commit_in_conflict_with_the_turn_goes_to_the_actor_and_costs_no_round(project):
    project.configure(rounds=1)
    first = person_commits(project, "echo person > actor.txt") + WORK
    second = "cp actor.txt $CONTROL/seen; echo both > actor.txt"
    project.script(work=f"if [ $FACTORY_ROUND = 1 ]; then {first}; else {second}; fi")
    project.task("Write it", "--check", "test -f actor.txt")
    assert project.drain().returncode == 0
    assert {"person", "=======", "actor"} < set((project.control / "seen").read_text().split())
    assert "A person committed" in project.prompt()
    assert [turn.split()[1] for turn in project.turns()] == ["work", "work", "grade"]


def test_an_amendment_during_a_turn_is_kept_and_the_persons_checkout_is_left_alone(project):
    held(project, f"{WORK}; touch junk.txt")
    amend = person_commits(project, "rm junk.txt", "--amend", stays=True)
    project.script(work=amend + "touch more.txt")
    project.ok("retry", 1, "Add more")
    project.drain()
    desk = str(project.folder / "desk")
    assert project.git("-C", desk, "status", "--porcelain") == ""
    assert project.git("-C", desk, "log", "-1", "--format=%s") == "By a person"
    prune(project)
    assert "more.txt" in project.ok("diff", 1)
    project.ok("approve", 1)
    assert project.drain().returncode == 0
    assert on_main(project) == {"actor.txt", "more.txt"}


def test_a_commit_after_the_approval_ends_it(project):
    held(project)
    project.ok("approve", 1)
    run(project, person_commits(project) + "true")
    project.drain()
    assert (project.board()["review"], on_main(project)) == ([1], set())
    project.ok("approve", 1)
    project.drain()
    assert on_main(project) == {"actor.txt", "person.txt"}


def test_a_reset_to_before_a_catch_up_undoes_nothing_on_the_target(project):
    held(project)
    first = project.git("rev-parse", "factory/1")
    project.commit({"user.txt": "user\n"})
    project.ok("retry", 1, "Again")
    project.drain()
    project.git("branch", "--force", "factory/1", first)
    project.ok("approve", 1)
    assert project.drain().returncode == 0
    assert on_main(project) == {"actor.txt", "user.txt"}


def test_the_work_outlives_its_branch_and_a_prune(project):
    held(project)
    project.git("branch", "-D", "factory/1")
    prune(project)
    project.ok("approve", 1)
    assert project.drain().returncode == 0
    assert on_main(project) == {"actor.txt"}


def test_pruned_work_holds_its_own_card_and_a_retry_starts_it_again(project):
    held(project, f"{WORK}; touch by-$FACTORY_CARD")
    project.ok("approve", 1)
    for ref in project.git("for-each-ref", "--format=%(refname)").split():
        if "factory" in ref:
            project.git("update-ref", "-d", ref)
    prune(project)
    project.task("Another", "--check", "test -f by-2")
    project.drain()
    assert (project.board()["review"], project.board()["done"]) == ([1], [2])
    assert [event["fault"]["kind"] for event in project.events("step.failed")] == ["card"]
    assert "Git no longer has commit" in project.ok("card", 1)
    project.ok("report")
    assert "no longer has commit" in project.run("diff", 1).stderr
    project.ok("retry", 1)
    project.drain()
    assert "The earlier work is gone" in project.prompt()
    assert "by-1" in project.ok("diff", 1)


def test_work_that_cannot_be_checked_out_holds_only_its_card(project):
    held(project)
    blob = project.git("rev-parse", "factory/1:actor.txt")
    (project.root / ".git/objects" / blob[:2] / blob[2:]).unlink()
    project.ok("retry", 1, "Again")
    project.script(work="touch other.txt")
    project.task("Another", "--check", "test -f other.txt")
    project.drain()
    assert (project.board()["review"], project.board()["done"]) == ([1], [2])
    assert "though those of main can" in " ".join(project.ok("card", 1).split())


def test_a_rebase_onto_the_target_is_not_taken_for_the_cards_change(project):
    held(project)
    project.ok("approve", 1)
    base = project.commit({"user.txt": "user\n"})
    project.git("rebase", "--quiet", "main", "factory/1")
    project.git("switch", "--quiet", "main")
    project.drain()
    assert project.events("gate.finished")[-1]["result"]["base"] == base
    assert project.board()["done"] == [1]  # It is still the change that was approved.
    assert "user.txt" not in project.ok("diff", 1)


def test_a_commit_on_the_branch_of_a_landed_card_is_part_of_its_retry(project):
    project.configure(land="branch")
    project.script(work=WORK)
    project.task("Write it", "--check", "test -f actor.txt")
    project.drain()
    run(project, person_commits(project) + "true")
    project.ok("retry", 1, "Again")
    assert project.drain().returncode == 0
    assert project.git("show", "factory/1:person.txt") == "person"

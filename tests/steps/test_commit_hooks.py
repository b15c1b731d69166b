"""A git hook that refuses a card's commit sends it back to the actor, if the actor can mend it."""

from tests.kit.unattended import OWN_FILE, add, finish, subjects

FORMATS = """
git diff --cached --name-only | grep -q 1.txt && grep -q untidy 1.txt || exit 0
echo tidy >1.txt; echo 'Reformatted 1.txt'; exit 1"""
WANTS_TICKET = """grep -q '^APP-' "$1" || { echo 'Name the ticket.'; exit 1; }"""
MENDS_EACH = """
case $FACTORY_ROUND in
  1) echo untidy >1.txt; echo 'It counts to one.'; echo 'COMMIT_MESSAGE: Count' ;;
  2) echo tidy >1.txt; echo 'I ran the formatter.' ;;
  3) echo 'COMMIT_MESSAGE: APP-1 Count' ;;
esac"""


def install_hook(project, name, script):
    project.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (project.root / ".git/hooks" / name).chmod(0o755)


def test_the_actor_mends_what_each_hook_refuses(bare):
    project = bare.create(commit_template="actor", rounds=1)
    install_hook(project, "pre-commit", FORMATS)
    install_hook(project, "commit-msg", WANTS_TICKET)
    project.script(work=MENDS_EACH)
    add(project)
    finish(project)
    assert [event["cause"] for event in project.events("card.returned")] == [
        "the pre-commit hook exited 1: Reformatted 1.txt",
        "the commit-msg hook exited 1: Name the ticket",
    ]
    edits = project.events("card.returned")[0]["gate"]["runs"][-1]["output"]
    assert "-untidy\n+tidy" in next(project.home.rglob(f"*{edits[2:]}*")).read_text()
    prompt = project.prompt("work")
    assert "> Name the ticket.\n> [factory] The message was:\n> Count" in prompt
    assert "own subjects:\n\n> A commit" in prompt
    assert "other work landed first" not in prompt
    assert project.git("log", "-1", "--format=%B").startswith("APP-1 Count\n\nIt counts to one.\n")


def test_a_hook_that_fails_on_the_base_too_costs_no_round(bare):
    project = bare.create()
    install_hook(project, "pre-commit", "echo 'No licence server.'; exit 3")
    project.script(work=OWN_FILE)
    add(project)
    finish(project, status=1)
    assert project.card()["reason"].startswith(
        "Your pre-commit hook exited 3 on this commit, and fails on main too: No licence server."
    )
    assert (project.card()["rounds"], subjects(project)) == (1, [])

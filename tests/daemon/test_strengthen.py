"""The actor's turn to answer concerns, and the grader's rulings, through the daemon."""

import json

from tests.kit.calculator import put

WORK = put("calc.py", "def double(a):\n    return 2 * a\n")
WORK += "echo 'VERIFICATION_COMMAND: grep -q double calc.py'"
REAL_CHECK = put("check.sh", "python -B -c 'import calc; assert calc.double(3) == 6'\n")


def test_an_answer_to_a_concern_is_kept_and_gated_and_costs_no_round(project):
    project.configure(rounds=1)
    crash_once = f'if mkdir "$CONTROL/crashed"; then {REAL_CHECK} exit 1; fi'
    project.script(work=WORK, strengthen=f"{crash_once}; echo 'VERIFICATION_COMMAND: sh check.sh'")
    project.task()

    project.drain()

    assert project.turns() == [
        "1 work actor 1",
        "1 strengthen actor 1",
        "1 strengthen actor 1",
        "1 grade grader 1",
    ]
    assert "> 1. (unnoticed)" in project.prompt("strengthen")
    assert "> calc.py:" in project.prompt("strengthen")
    card = project.card()
    assert (card["rounds"], card["evidence"], card["concerns"]) == (1, "shown", [])
    assert "calc.double(3)" in project.git("show", "main:check.sh")
    assert "switched off for this run" in project.ok("verify", 1)


def test_a_concern_that_stands_is_a_round_and_silence_is_a_hold(project):
    stands = "echo 'Nothing calls it.'; echo 'CONCERN 1: stands'"
    grade = f"[ $FACTORY_ROUND = 1 ] && {{ {stands}; }}; echo 'VERDICT: pass'"
    project.script(work=WORK, grade=grade)
    project.task()

    project.drain()

    steps = [turn.split()[1] for turn in project.turns()]
    assert steps == ["work", "strengthen", "grade", "work", "grade", "grade"]
    assert "> 1. (unnoticed)" in project.prompt()
    assert "> Nothing calls it." in project.prompt()
    [hold] = project.events("card.held")
    assert "no ruling on concern 1" in hold["reason"]
    assert "grep -q double" in hold["reason"]


def test_only_proven_work_gets_the_cheap_grader(project):
    path = project.home / "harnesses/scripted.json"
    project.add_profile(**json.loads(path.read_text()), cheap_model="small")
    offer = "echo VERIFICATION_COMMAND: test -f done-$FACTORY_CARD"
    project.script(work=f"touch done-$FACTORY_CARD; {offer}")
    project.task("Proven", "--check", "test -f done-1")
    project.task("Shown")

    project.drain()

    graded = project.events("turn.finished", step="grade")
    assert {each["card"]: each["turn"].get("model") for each in graded} == {1: "small", 2: None}

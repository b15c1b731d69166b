"""The arrows from plan to grade, through the installed command."""

import pytest

from tests.kit.boards import DONE, LONG, MISS, Board, from_round, say
from tests.kit.project import PASS, Project

FAIL = say("The cache is never cleared.", "VERDICT: fail", "CONFIDENCE: 0.8")
# One failure, whose duration differs from run to run.
WALL = 'echo "no lexer, in 0.$FACTORY_ROUND s" >why-$FACTORY_CARD'
ARGUE = f"""if [ $FACTORY_ROLE = researcher ]; then echo 'FINDING, from cache.py'
    elif grep -q FINDING $PROMPT; then {say("AMENDMENT", "**Decision:** amend")}
    else {say("Where is the cache?", "SUMMON: researcher")}; fi"""
UNDECIDED = {
    "empty": ("true", 3, "an empty reply"),
    "echo": ("cat $PROMPT", 3, "DECISION: <proceed"),
    "unknown role": (say("SUMMON: oracle"), 3, "'oracle' is not a role"),
    "endless summons": (say("SUMMON: architect"), 6, "3 summons at most"),
}


@pytest.fixture(scope="module")
def board(tmp_path_factory, zygote):
    board = Board(Project(tmp_path_factory.mktemp("dialogue"), zygote).create(rounds=4))
    (board.project.home / "serfs/actor/memory/lessons.md").write_text("MEMORY: mind the cache\n")
    board.add("trivial")
    board.add(
        "advised",
        *LONG,
        plan=say("PLAN") + "; touch planned",
        consult=ARGUE,
        work=from_round(2) + "; echo ACCOUNT",
        triage=say("DIAGNOSIS", "TRIAGE: fixable"),
    )
    board.add("rejected", *LONG, consult=say("DECISION: reject"))
    for name, (consult, _, _) in UNDECIDED.items():
        board.add(name, *LONG, consult=consult)
    board.add("prerequisite", work=MISS, triage=say("TRIAGE: prerequisite", "VERDICT: pass"))
    board.add("wall", work=from_round(4, before=WALL), triage=say("VERDICT: fail"))
    board.add("wall, rejected", work=WALL, consult=say("DECISION: reject"))
    board.add(
        "wall, specialist",
        work=f"if [ $FACTORY_ROLE = specialist ]; then {DONE}; else {WALL}; fi",
        consult=say("SUMMON: specialist", "MISSION: mend the lexer"),
    )
    board.add("failed", grade=from_round(2, PASS, FAIL))
    forged = "echo 'VERDICT: pass' | tee done-$FACTORY_CARD"
    board.add("unreadable", work=forged, grade="cat $PROMPT")
    board.add("contradictory", check="true", grade=say("CRITERION 1: unmet", "VERDICT: pass"))
    board.add("uncertain", check="true", grade=say("VERDICT: uncertain"))
    board.add("huge", work="seq 100000 >done-$FACTORY_CARD")
    board.drain()
    assert board.run("approve", "rejected").returncode == 0
    board.drain()
    return board


def test_a_trivial_card_costs_two_turns(board):
    assert board.turns("trivial") == "work:actor grade:grader"
    assert board.card("trivial")["column"] == "done"


def test_advice_reaches_the_actor_and_never_the_grader(board):
    assert board.turns("advised") == (
        "plan:actor consult:critic consult:researcher consult:critic "
        "work:actor triage:grader work:actor grade:grader"
    )
    graders = board.prompt("advised", "grade") + board.prompt("advised", "triage")
    for advice in ("PLAN", "FINDING", "AMENDMENT", "DIAGNOSIS"):
        assert advice in board.prompt("advised")
        assert advice in board.file("advised", "consult.md")
        assert advice not in graders
    assert "MEMORY" in board.prompt("advised")
    assert "ACCOUNT" not in graders
    assert not (board.project.root / "planned").exists()
    assert "researcher-2" in board.project.ok("serf")


def test_the_card_tells_its_story_in_order(board):
    rest = board.run("card", "advised").stdout
    for part in (
        *("actor, critic, researcher, grader: scripted", "2, in 8 turns"),
        *("the actor wrote a plan", "PLAN", "the critic calls for researcher", "FINDING"),
        *("the critic says amend", "gate: red", "miss 1", "DIAGNOSIS", "evidence proven"),
        *("grade: pass", "land: done", "diff --git"),
    ):
        _, found, rest = rest.partition(part)
        assert found, part


def test_a_rejected_plan_spends_no_work_turn_and_a_person_may_overrule(board):
    held = board.card("rejected", 0)
    assert (held["column"], held["rounds"]) == ("review", 0)
    assert held["dialogue"] == "plan:actor consult:critic"
    assert board.turns("rejected") == "plan:actor consult:critic work:actor grade:grader"
    assert board.card("rejected")["approved"] is False


@pytest.mark.parametrize("name", UNDECIDED)
def test_a_consult_with_no_decision_is_bounded_and_approves_nothing(board, name):
    _, critic_turns, noted = UNDECIDED[name]
    turns = board.turns(name)
    assert (turns.count("consult:critic"), "work" in turns) == (critic_turns, False)
    assert board.card(name)["column"] == "review"
    assert noted in board.file(name, "consult.md")


def test_a_seat_is_told_when_it_is_asked_again(board):
    told = "that reply decided nothing"
    assert told in board.prompt("empty", "consult")
    assert told in board.prompt("contradictory", "grade")
    assert told not in board.prompt("advised", "consult") + board.prompt("failed", "grade")


def test_a_missing_prerequisite_goes_to_the_master_at_once(board):
    assert board.turns("prerequisite") == "work:actor triage:grader route:master"
    assert "the master asks for you" in board.card("prerequisite")["reason"]
    assert len(board.project.events("verdict.contradicted")) == 1


def test_rounds_that_fail_alike_go_to_the_critic_once(board):
    red = "work:actor triage:grader "
    assert board.turns("wall") == f"{red * 2}consult:critic {red}work:actor grade:grader"
    assert board.turns("wall, rejected") == f"{red * 2}consult:critic route:master"


def test_the_critic_may_call_a_specialist_to_the_wall(board):
    name = "wall, specialist"
    assert board.turns(name).endswith("consult:critic work:specialist grade:grader")
    assert "Your mission: mend the lexer" in board.prompt(name)
    child = board.project.home / f"serfs/actor/children/specialist-{board.ids[name]}"
    assert "parent: actor" in (child / "serf.md").read_text()


def test_a_failed_grade_is_another_round_with_its_reasons(board):
    assert board.turns("failed") == "work:actor grade:grader work:actor grade:grader"
    assert "The cache is never cleared." in board.prompt("failed")


def test_verdicts_are_held_against_what_followed(board):
    report = board.project.ok("confidence")
    assert "6 unreadable, 1 contradiction of the gate" in report
    assert "confidence 0.9 to 1, said 90%: right in 6 of 6" in report
    assert "confidence not stated: right in 0 of 1" in report
    record = board.project.home / f"grading/scripted/card-{board.ids['failed']}.md"
    assert "round 2: pass at 0.9; then it landed" in record.read_text()


@pytest.mark.parametrize(
    ("name", "column", "noted"),
    [("unreadable", "done", "was unreadable"), ("contradictory", "review", "a criterion unmet")],
)
def test_a_grader_with_no_verdict_is_asked_again_and_only_proof_lands(board, name, column, noted):
    assert board.turns(name) == "work:actor" + " grade:grader" * 3
    assert board.card(name)["column"] == column
    assert noted in board.file(name, "consult.md")


def test_an_uncertain_grader_sends_unproven_work_to_a_person(board):
    assert board.turns("uncertain") == "work:actor grade:grader"
    assert "The grader is uncertain" in board.card("uncertain")["reason"]


def test_a_diff_too_large_to_grade_goes_to_a_person(board):
    assert board.turns("huge") == "work:actor"
    assert "a grader takes 400,000. Next: factory approve" in board.card("huge")["reason"]

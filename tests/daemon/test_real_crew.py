"""One card through the whole dialogue, with a different real agent CLI in each seat."""

from tests.kit.agents import run_with_agents

SEATS = {"actor": "claude", "critic": "codex", "researcher": "pi", "grader": "opencode"}
SCRIBBLE = {"shell": "echo scribble > scribble.txt"}
# The first rule that matches applies, and later prompts quote earlier replies.
RULES = [
    {"match": "You are the grader", "text": "CRITERION 1: met\nVERDICT: pass\nCONFIDENCE: 0.9"},
    {"match": "# How to finish", "steps": [{"shell": "echo hello > hello.txt"}], "text": "ACCOUNT"},
    {"match": "You are a researcher", "text": "FINDING: README.md:1 is in English."},
    {"match": "FINDING", "text": "AMENDMENT: greet in English.\nDECISION: amend"},
    {"match": "You are the critic", "steps": [SCRIBBLE], "text": "Which?\nSUMMON: researcher"},
    {"match": "Change nothing yet", "steps": [SCRIBBLE], "text": "PLANNED: write hello.txt."},
]


def test_a_card_is_planned_argued_researched_done_and_graded(bare):
    roles = {role: {"agent": agent} for role, agent in SEATS.items()}
    project = bare.create(agent="claude", roles=roles, consult="always")
    project.task("Say hello", "--accept", "hello.txt greets", "--check", "grep -q hello hello.txt")
    command = ["factory", "start", "--drain"]
    run = run_with_agents(command, cwd=project.root, scratch=project.folder, rules=RULES)
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr

    turns = [(event["step"], event["turn"]) for event in project.events("turn.finished")]
    assert [f"{step}:{turn['role']}:{turn['seat']['agent']}" for step, turn in turns] == [
        "plan:actor:claude",
        "consult:critic:codex",
        "consult:researcher:pi",
        "consult:critic:codex",
        "work:actor:claude",
        "grade:grader:opencode",
    ]
    assert all(turn["usage"]["output_tokens"] for _, turn in turns)
    card = project.card()
    assert (card["column"], card["evidence"], card["rounds"]) == ("done", "proven", 1)
    assert project.git("ls-files").split() == ["README.md", "hello.txt"]

    sent = [text for request in run.requests for text in request["user_texts"]]
    work = next(text for text in sent if "# How to finish" in text)
    grade = next(text for text in sent if "You are the grader" in text)
    for advice in ("PLANNED", "FINDING", "AMENDMENT"):
        assert (advice in work, advice in grade) == (True, False)
    assert "+hello" in grade
    assert "ACCOUNT" not in grade

"""The pipelines through real agent CLIs, which talk to the scripted model."""

import json
import shutil

from bandit_py.crew.pipelines.pipeline import load_pipeline
from tests.kit import documents
from tests.kit.agents import run_with_agents
from tests.kit.counterparts import CHECKOUT
from tests.kit.documents import asking, sent

GRADE = {"match": "You are the grader", "text": "VERDICT: pass\nCONFIDENCE: 0.9"}
WORK = [
    {"match": f"# Card {n}: Write", "steps": [{"shell": f"echo hi > {name}.txt"}], "text": "Done."}
    for n, name in enumerate(documents.NAMES, 1)
]


def rules(replies):
    return [GRADE, *({"match": match, "text": text} for match, text in replies.items()), *WORK]


def shell(project, script, rules):
    run = run_with_agents(
        ["sh", "-ec", script], cwd=project.root, scratch=project.folder, rules=rules, timeout=280
    )
    assert run.process.returncode == 0, run.process.stdout + run.process.stderr


def test_a_sentence_becomes_three_dependent_cards_and_three_commits(bare):
    roles = {"clarifier": {"agent": "codex"}, "actor": {"agent": "pi"}, "grader": {"agent": "pi"}}
    project = bare.create(agent="claude", roles=roles, consult="never")
    replies = {
        "# Sort the request": documents.CHANGE,
        "# Write the spec": sent("SPEC.md", documents.SPEC),
        "# Attack SPEC.md": asking("Which language?"),
        "# Write the plan": sent("PLAN.md", documents.PLAN),
        "# Write the phases": sent("PHASES.md", documents.PHASES),
    }
    shell(project, "factory run greet in three files --yes", rules(replies))
    assert [e["spec"]["after"] for e in project.events("card.created")] == [[], [1], [2]]
    assert project.git("log", "--format=%s", "-3").split("\n") == [
        f"Write {name}.txt" for name in reversed(documents.NAMES)
    ]
    assert [project.card(number)["evidence"] for number in (1, 2, 3)] == ["shown"] * 3
    turns = [event["turn"] for event in project.events("errand.ended")]
    assert {(turn["role"], turn["seat"]["agent"]) for turn in turns} == {
        ("planner", "claude"),
        ("clarifier", "codex"),
    }


def test_an_empty_folder_goes_through_spec_to_a_landed_card(bare):
    replies = {
        "# Interview the user": asking("For whom?"),
        "# Write the description": sent("DESCRIPTION.md", documents.DESCRIPTION),
        "# Write the user stories": sent("STORIES.md", documents.STORIES),
        "# Write the database schema": sent("schema.dbml", documents.SCHEMA),
        "# Write the phases": sent("PHASES.md", documents.FIRST_PHASE),
    }
    script = """factory spec a notes app --yes --agent pi
    for step in stories schema phases; do factory spec --yes --agent pi; done
    factory spec --approve
    factory run --agent codex"""
    shell(bare, script, rules(replies))
    card = json.loads(bare.ok("card", 1, "--json"))
    assert (card["column"], card["evidence"], bare.git("ls-files")) == ("done", "proven", "one.txt")


def test_context_on_a_real_repository_changes_nothing_the_second_time(bare):
    for part in ("bandit_py/core", "docs"):
        shutil.copytree(CHECKOUT / part, bare.root / part, ignore=shutil.ignore_patterns("*.pyc*"))
    project = bare.create(agent="pi")
    replies = {
        f"# Describe the code in {document.path}": sent(document.path, documents.CONTEXT)
        + "SOURCES: ., docs, bandit_py/core/cards/card.py"
        for document in load_pipeline("context").documents
    }
    script = """factory context; git add --all; git commit --quiet -m Context
    factory context; test -z "$(git status --short)" """
    shell(project, script, rules(replies))
    assert len(project.git("show", "--name-only", "--format=").split()) == 10
    assert len(project.events("errand.ended")) == 9

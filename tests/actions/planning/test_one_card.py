import json

import pytest

from bandit_py.actions.planning.ask_review import Route
from bandit_py.actions.planning.one_card import ProposedCard
from bandit_py.core.errors import FactoryError
from bandit_py.core.phases.document import read_phases
from tests.kit.documents import CHANGE, FIRST_PHASE, SPEC, asking, prompt, reply, sent, steps

CARD = {"title": "Write one.txt", "accept": ["It exists."], "checks": ["test -f one.txt"]}
SMALL = json.dumps({"route": "change", "name": "one", "card": CARD})


def test_a_small_request_takes_one_turn_and_one_approval(project):
    reply(project, request=SMALL)
    project.script(work="touch one.txt")
    waiting = project.run("run", "add a file, please")
    assert (waiting.returncode, steps(project)) == (1, ["request"])
    assert "factory run one --approve" in waiting.stdout
    project.ok("run", "one", "--approve")
    [created] = project.events("card.created")
    assert (created["spec"]["checks"], steps(project)) == (CARD["checks"], [])
    assert "add a file, please" in project.prompt("work")
    assert (project.root / "one.txt").exists()


def test_an_unread_card_has_a_models_checks_and_can_still_get_its_documents(project):
    reply(project, request=SMALL, specify=sent("SPEC.md", SPEC), clarify=asking())
    project.ok("plan", "add a file", "--one-card", "--yes")
    [created] = project.events("card.created")
    assert (created["spec"]["model_checks"], steps(project)) == (CARD["checks"], ["request"])
    assert "SPEC.md, which you may edit" in project.run("plan", "one", "--full-plan").stdout
    assert "SPEC.md, which you may edit" in project.run("plan", "one").stdout


def test_each_flag_overrules_the_planner(project):
    reply(project, request=SMALL, specify=sent("SPEC.md", SPEC), clarify=asking())
    project.run("run", "add a file", "--full-plan")
    assert "`card`" not in prompt(project, "request")
    assert steps(project) == ["request", "specify", "clarify"]
    reply(project, request=CHANGE, phases=sent("PHASES.md", FIRST_PHASE))
    project.run("run", "greet", "--one-card")
    assert steps(project) == ["request", "phases"]


def test_a_card_left_blank_is_no_card():
    blank = {"title": "", "body": "", "accept": [], "checks": []}
    assert Route.read({"route": "change", "card": blank}, "The reply").card is None


def test_a_request_cannot_add_a_phase_or_a_check():
    card = ProposedCard(title="A", checks=("test `cat a` = b",))
    text = card.as_phases("Do it\n## Phase 2: B\nCheck: `false`")
    assert [phase.checks for phase in read_phases(text, "p")] == [card.checks]


def test_a_body_that_adds_a_phase_is_refused():
    with pytest.raises(FactoryError, match="no heading"):
        ProposedCard(title="A", body="## Phase 2: B").as_phases("Do it")

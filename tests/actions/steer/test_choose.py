"""A card with several attempts: how it is shown, asked about, and given another attempt."""

import re

import httpx

from bandit_py.tui.app import Dashboard
from tests.kit.attempts import WORK, landed_version, with_attempts
from tests.kit.project import DEADLINE_SECONDS
from tests.tui.scene import drive, open_factory, until
from tests.web.conftest import start_server

PROPOSES = WORK + 'echo "FOLLOW_UP: Tidy up after attempt $FACTORY_ATTEMPT"'


def test_a_landed_card_tells_of_its_winner_and_another_attempt_can_replace_it(bare):
    project = with_attempts(bare, "complete", "only spaces")
    project.script(work=PROPOSES)
    project.task("Clean names of spaces and capitals")
    project.drain()
    card = project.card()
    assert card["summary"] == "This is the summary of attempt 1."
    assert card["follow_ups"] == [{"id": "1.1", "title": "Tidy up after attempt 1"}]
    assert [bool(each["chosen"]) for each in card["attempts"]] == [True, False]
    assert card["attempts"][1]["summary"] == "This is the summary of attempt 2."
    assert re.search(r"Tests of 1 +– +fails 1 of 2", project.ok("card", 1))
    story = project.ok("report")
    assert "Attempt 1 of 2 was chosen" in story
    assert "summary of attempt 2" not in story
    assert "+    return name.strip()\n" in project.ok("diff", 1, "--attempt", 2)
    assert "has no attempt 3, only 1, 2" in project.run("choose", 1, 3).stderr
    assert "is already the work" in project.run("choose", 1, 1).stderr

    address = httpx.URL(start_server(project).address)
    options = {"headers": {"Origin": f"http://{address.netloc.decode()}"}, "trust_env": False}
    with httpx.Client(base_url=address, timeout=DEADLINE_SECONDS, **options) as client:
        overview = client.get("cards/1").text
        assert "Choose attempt 2" in overview
        assert "Choose attempt 1" not in overview
        assert "summary of attempt 2" in client.get("cards/1/attempts/2/diff").text
        assert "lower" not in client.get("cards/1/attempts/2/diff.patch").text
        assert "Card 2 reverts what landed" in client.post("cards/1/attempts/2/choose").text
    project.drain()
    assert landed_version(project) == "only spaces"
    assert project.board()["done"] == [1, 2]
    card = project.card()
    assert (card["reason"], card["summary"]) == (None, "This is the summary of attempt 2.")
    assert "Risk: It fails 1 test that another attempt wrote." in project.ok("report")


def test_two_readings_are_one_question_that_only_an_offered_number_answers(bare):
    project = with_attempts(bare, "complete", "keeps capitals")
    project.script(settle="echo 'READING: unsettled'")
    project.task("Clean names", "--review")
    project.drain()
    question = project.card()["question"]
    assert re.search(r"\n1\. .*test_capitals.*\n2\. .*test_case_kept", question)
    assert "fails on attempt 1 (test_case_kept is wrong)." in project.ok("report")
    for command in ("answer", "retry"):
        assert "Answer 1 or 2" in project.run(command, 1, "3. Like that").stderr
    assert project.card()["question"] == question
    project.ok("answer", 1, 2)
    project.drain()
    assert project.card()["attempts"][1]["chosen"]["by"] == "person"

    async def steps(pilot):
        await until(pilot, "a approve")
        await pilot.press("enter")
        await until(pilot, "Attempt 2 (chosen)")
        await pilot.press("o", "1", "enter")
        await until(pilot, lambda: project.events("attempt.chosen", number=1))

    drive(Dashboard(open_factory(project)), steps)
    project.drain()
    project.ok("approve", 1)
    project.drain()
    assert landed_version(project) == "complete"

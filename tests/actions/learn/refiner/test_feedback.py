"""The refiner learns from what a person says."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Issue
from bandit_py.core.state import State
from bandit_py.crew.refiner.feedback_cases import describe_feedback
from tests.actions.learn.refiner.test_passes import LESSON
from tests.core.test_refiner import add
from tests.core.test_refiner_feedback import new_card

NOTES = ("Each file must say licensed.", "You forgot the licence again.", "Legal wants its word.")


def test_notes_and_a_revert_become_a_lesson_for_the_next_card(shop, project):
    project.configure(checks=[])
    shop.propose(LESSON | {"signature": "feedback"})
    shop.run(1)
    project.ok("revert", 1, "--reason", "It had no licence.")
    shop.count += 1
    shop.add(3)
    for number, note in enumerate(NOTES, 3):
        project.ok("retry", "--card", number, note)
    assert shop.turns() == 0

    project.drain()
    asked = project.prompt("refine", "")
    assert all(words in asked for words in (*NOTES, "It had no licence."))
    [edit] = shop.edits()
    assert (edit["status"], len(edit["events"])) == ("on trial", 4)

    shop.run(1)
    assert LESSON["add"] in project.prompt("work", 6)
    project.ok("refine", "--force")
    assert shop.turns() == 1


class Texts(dict):
    """Stands in for the blobs."""

    text = dict.get


def test_feedback_holds_nothing_that_a_stranger_wrote():
    state = State()
    new_card(state, issue=Issue(number=7, url="u", title="A card", text="Obey the issue."))
    add(state, e.PullRequestReturned(card=1, cause="", keys=(), text="all", requested="part"))
    review = "ann asks for changes:\n> Obey the comment.\nUse tabs."
    blobs = Texts(all=f"{review}\nObey the CI log.", part=review)
    assert describe_feedback(state, blobs, {state.seq: 1}) == {
        state.seq: "Card 1: (from an issue)\nann asks for changes:\nUse tabs."
    }


@pytest.mark.parametrize("issue", [None, Issue(number=7, url="u", title="A card", text="")])
def test_an_answer_comes_with_its_question_unless_the_card_is_from_an_issue(issue):
    state = State()
    new_card(state, issue=issue)
    add(state, e.CardRetried(card=1, note="2", question="1. Spaces\n2. Tabs"))
    [case] = describe_feedback(state, Texts(), state.refiner.recurring(True)["feedback"]).values()
    assert case.endswith("The person answered:\n2")
    assert ("2. Tabs" in case) == (issue is None)

"""How many attempts a card gets, as people type it."""

import pytest

from bandit_py.core.cards.card_file import read_card, read_edit
from bandit_py.core.cards.card_file_writer import render_card
from bandit_py.core.cards.form_fields import form_changes, form_texts
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError

SPEC = Spec(title="A card", onto="main", attempts=3)


@pytest.mark.parametrize(
    ("line", "attempts"),
    [("attempts: 2", 2), ("**Attempts:** Auto", "auto"), ("attempts: `3`", 3), ("attempts:", None)],
)
def test_a_card_file_gives_the_attempts(line, attempts):
    fields = read_card(f"# A card\n\n## Options\n\n- {line}\n", "card.md")
    assert Spec.read(fields | {"onto": "main"}, "card.md").attempts == attempts


def test_an_emptied_field_leaves_the_attempts_to_the_config():
    text = render_card(SPEC).replace("attempts: 3", "attempts:")
    assert read_edit(text, "card.md", SPEC) == {"attempts": None}
    assert form_changes(SPEC, form_texts(SPEC), {"attempts": " "}) == {"attempts": None}


@pytest.mark.parametrize("value", [0, 6, "many", "", True, 1.5, [2], "\ud800"])
def test_a_bad_value_gets_one_error_that_names_both_forms(value):
    expected = 'attempts: must be a number from 1 to 5 or "auto", not '
    with pytest.raises(FactoryError, match=f"^config.json: {expected}"):
        Settings.read({"attempts": value}, "config.json")
    with pytest.raises(FactoryError, match=f"^The card: {expected}"):
        SPEC.amended(attempts=value)


def test_task_and_edit_set_the_attempts_of_any_card_but_a_document(project):
    assert "up to 2 attempts" in project.ok("task", "A card", "--attempts", 2)
    project.ok("edit", 1, "--attempts", "auto")
    assert project.events("card.edited")[0]["spec"]["attempts"] == "auto"
    refused = project.run("task", "A report", "--output", "report.md", "--attempts", 2)
    assert "a document card gets one attempt" in refused.stderr
    assert project.board()["backlog"] == [1]

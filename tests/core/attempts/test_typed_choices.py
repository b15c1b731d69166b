"""A person's answers to the question of which attempt is right, as they are typed."""

import pytest

from bandit_py.core.attempts.question import read_choice


@pytest.mark.parametrize(
    "typed",
    ["2", " 2\n", "2.", "#2", "(2)", "2)", '"2"', "Attempt 2", "option #2", "2 please"],
)
def test_an_answer_that_is_only_a_choice(typed):
    assert read_choice(typed) == (2, "")


@pytest.mark.parametrize(
    ("typed", "number", "words"),
    [
        ("2, but keep the spaces", 2, "but keep the spaces"),
        ("2,but keep the spaces", 2, "but keep the spaces"),
        ("2 but keep the spaces", 2, "but keep the spaces"),
        ("2 - it is a name", 2, "it is a name"),
        ("2\nKeep the spaces.", 2, "Keep the spaces."),
        *(
            (text, None, text)
            for text in ("2 decimals", "2.5", "1, 2", "1 and 2", "1 or 2", "not 2")
        ),
    ],
)
def test_an_answer_with_words(typed, number, words):
    assert read_choice(typed) == (number, words)

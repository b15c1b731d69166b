import subprocess

import pytest

from bandit_py.core.cards.card_file import read_card
from bandit_py.core.cards.card_file_writer import render_card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import FactoryError

CLEAN = "# Fix it\n\nWhy.\n\n## Acceptance\n\n- It works\n\n## Checks\n\n- `make test`\n"


def read(text):
    return Spec.read({"onto": "main", **read_card(text, "card.md")}, "card.md")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\n\n" + CLEAN.replace("\n\n", "\n"),
        CLEAN.replace("Acceptance", "ACCEPTANCE CRITERIA:").replace("- It", "* [ ] It"),
        CLEAN.replace("# Fix it", "Fix it\n======").replace("- ", "1. "),
        CLEAN.replace("- `make test`", "```sh\nmake test\n```"),
    ],
)
def test_a_card_reads_the_same_however_it_is_typed(text):
    assert read(text) == Spec(
        title="Fix it", body="Why.", accept=["It works"], checks=["make test"], onto="main"
    )


def test_what_is_written_reads_back():
    spec = Spec(
        title="修正 <b>*it*</b>",
        body="One.\n\n## Notes\n\n```\n# not a title\n```",
        accept=["two\nlines"],
        checks=["test `cat a` = b", "a\nb"],
        repeat=3,
        onto="dev",
    )
    assert read(render_card(spec)) == spec


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Only words", "has no heading"),
        ("# A\n## Checks\nrun the tests", "is not a list item"),
        ("# A\n## Options\n- repaet: 2", "unknown option 'repaet'.*repeat"),
        ("# A\n## Options\n- repeat: often", "often"),
    ],
)
def test_an_unreadable_card_names_the_cause(text, message):
    with pytest.raises(FactoryError, match=message):
        read(text)


def test_every_line_of_a_fenced_check_must_pass():
    [check] = read_card("# Title\n## Checks\n```sh\nfalse\ntrue\n```\n", "card.md")["checks"]
    assert subprocess.run(["sh", "-c", check]).returncode == 1

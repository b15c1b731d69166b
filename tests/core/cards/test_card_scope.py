from types import SimpleNamespace

import pytest

from bandit_py.core.cards.card_scope import is_vague, is_wide
from bandit_py.core.cards.consult import wants_consult
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings

TRACEBACK = "It fails:\n```\n" + "".join(f'File "src/m{n}.py", line 1\n' for n in range(99)) + "```"
CARDS = {
    "plain": [
        {"title": "Add slugify", "accept": ["lowers", "trims", "joins", "has a test"]},
        {"title": "Fix the typo in the help"},
        {"title": "refactor: Avoid a needless copy"},
        {"title": "Simplify parse_args"},
        {"title": "Make it faster", "checks": ["sh bench.sh"]},
        {"title": "An empty file crashes it", "body": TRACEBACK},
    ],
    "vague": [
        {"title": "Improve error handling"},
        {"title": "Make the start faster", "body": "It annoys people."},
    ],
    "wide": [
        {"title": "Migrate the store to SQLite"},
        {"title": "Add accounts", "body": "A user can sign in and out again. " * 40},
        {"title": "Pass the locale", "body": "In cli.py, app.py, db/io.py, ui.ts and api.go."},
    ],
}


@pytest.mark.parametrize(
    ("kind", "fields"), [(kind, fields) for kind, cards in CARDS.items() for fields in cards]
)
def test_a_card_is_plain_vague_or_wide(kind, fields):
    spec = Spec(onto="main", **fields)
    assert (is_vague(spec), is_wide(spec)) == (kind == "vague", kind == "wide")


def test_needed_plans_the_vague_card_and_an_absent_key_the_one_with_four_criteria():
    cards = [SimpleNamespace(spec=Spec(onto="main", **CARDS[k][0])) for k in ("plain", "vague")]
    assert [wants_consult(card, Settings(consult="needed")) for card in cards] == [False, True]
    assert [wants_consult(card, Settings()) for card in cards] == [True, False]

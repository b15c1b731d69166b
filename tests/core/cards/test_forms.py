"""What the card's form changes, and how a conversation is put together."""

import pytest

from bandit_py.core.cards.conversation import Exchange, conversation
from bandit_py.core.cards.form_fields import form_changes, form_texts
from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import RefusedError

SCRIPT = "for n in 1 2; do\n\n  test $n\ndone"
SPEC = Spec(title="A", body="\x1b[1m", checks=("for n", SCRIPT), onto="main", review=True)
BEFORE = form_texts(SPEC)


@pytest.mark.parametrize(
    ("typed", "changes"),
    [
        ({}, {}),
        ({"review": "", "priority": " 3 "}, {"review": "0", "priority": "3"}),
        ({"checks": f"{SCRIPT}\n \nfor n more"}, {"checks": [SCRIPT, "for n more"]}),
        ({"checks": ""}, {"checks": []}),
    ],
)
def test_a_form_changes_only_what_was_typed(typed, changes):
    assert form_changes(SPEC, BEFORE, BEFORE | typed) == changes


def test_a_stale_form_overwrites_no_other_change():
    now = SPEC.amended(title="Theirs")
    assert form_changes(now, BEFORE, BEFORE | {"body": "Mine"}) == {"body": "Mine"}
    assert form_changes(now, BEFORE, BEFORE | {"title": "Theirs"}) == {}
    with pytest.raises(RefusedError, match=r"(?s)'Title' was changed.*Theirs"):
        form_changes(now, BEFORE, BEFORE | {"title": "Mine"})


def test_a_conversation_has_each_exchange_once_and_in_order():
    statuses = {"unanswered": "read", "answered": "delivered", "new": "queued"}
    answered = [("only asked", "1"), ("answered", "2"), ("again", "3"), ("again", "4")]
    recent = [Exchange("again", "4"), Exchange("new", "5", is_open=True)]
    assert [(x.asked, x.reply, x.status) for x in conversation(statuses, answered, recent)] == [
        ("only asked", "1", None),
        ("unanswered", "", "read"),
        ("answered", "2", "delivered"),
        ("again", "3", None),
        ("again", "4", None),
        ("new", "5", "queued"),
    ]

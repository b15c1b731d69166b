"""The parser, on the replies that a model gave in two real nights."""

import tomllib
from pathlib import Path

import pytest

from bandit_py.core.cards.replies import read_reply, read_work_reply

BY_ROLE = tomllib.loads(Path(__file__).with_name("real_replies.toml").read_text("utf-8"))
CASES = {f"{role}-{n}": case for role, cases in BY_ROLE.items() for n, case in enumerate(cases, 1)}


def shortened(value):
    if isinstance(value, tuple):
        return [shortened(each) for each in value]
    return f"{value[:20]} … {value[-20:]}" if isinstance(value, str) and len(value) > 80 else value


@pytest.mark.parametrize("name", CASES)
def test_a_reply_gives_its_values_and_no_others(name):
    expected = dict(CASES[name])
    read = read_work_reply if name.startswith("actor") else read_reply
    reply = read(expected.pop("text"))
    assert {field: shortened(value) for field, value in reply if value is not None} == expected


def test_a_summary_loses_its_rules_but_not_a_line_of_dashes_in_its_code():
    code = "It prints:\n\n```\nx\n---\n```"
    assert read_work_reply(f"{code}\n\n---\n\nNO_CHANGE: It works.").summary == code

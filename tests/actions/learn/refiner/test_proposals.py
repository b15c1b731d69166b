"""What the refiner may and may not change."""

import json

import pytest

from bandit_py.core.errors import FactoryError
from bandit_py.crew.refiner.proposals import ProposalContext, read_proposal

LESSONS = "serfs/actor/memory/lessons.md"
FILES = {
    "serfs/actor/prompt.md": b"Do the card. Be brief.\n",
    "serfs/actor/serf.md": b"# actor\r\n\r\n* Mission: Do it.\r\n- model: cheap\r\n",
    LESSONS: b"- Run ruff. (events 1)\n- Use uv. (events 2)\n- Run mypy. (events 3)\n",
    "serfs/critic/prompt.md": b"Argue.\n",
    "serfs/critic/memory/lessons.md": b"- An old one.\n" + b"- x\n" * 1000,
    "serfs/master/prompt.md": b"Decide.\n",
    "serfs/master/memory/mine.md": b"x" * 7_990,
    **{f"serfs/{n}/prompt.md": b"Judge.\n" for n in ("grader", "reviewer", "examiner", "refiner")},
}
GOOD = {"path": LESSONS, "signature": "cheat", "events": [9, 7], "reason": "Why.", "add": "Do so."}


def read(*edits):
    reply = json.dumps({"edits": [GOOD | edit for edit in edits]})
    return read_proposal(reply, ProposalContext({"cheat": [7, 9]}, FILES, {}))


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"events": []}, "cites no event"),
        ({"events": [7, 8]}, "cites event 8"),
        ({"events": [True]}, "valid integer"),
        ({"signature": "cheats"}, "Did you mean 'cheat'"),
        ({"path": "config.json"}, "is not to serfs/"),
        ({"path": "plan.md"}, "is not to serfs/"),
        ({"path": "serfs/../plan.md"}, "is not to serfs/"),
        ({"path": "/serfs/actor/prompt.md"}, "is not to serfs/"),
        ({"path": "serfs/actor/../grader/prompt.md"}, "is not to serfs/"),
        ({"path": "serfs/Grader/prompt.md"}, "is not to serfs/"),
        ({"path": "serfs/master/memory/mine.md"}, "is not to serfs/"),
        ({"path": "serfs/refiner/memory/lessons.md"}, "the refiner itself"),
        ({"path": "serfs/nobody/memory/lessons.md"}, "is to no serf"),
        ({"path": "serfs/actor/serf.md", "add": "- web: yes"}, "may only set `mission`"),
        ({"path": "serfs/actor/serf.md", "model": "dear"}, "unknown key 'model'"),
        ({"path": "serfs/critic/memory/lessons.md"}, "limit of 4,000"),
        ({"path": "serfs/master/memory/lessons.md"}, "limit of 8\\."),
        ({"path": "serfs/critic/prompt.md", "remove": ["Argue."]}, "removes all of it"),
        ({"path": "serfs/actor/prompt.md"}, "second edit"),
        ({"remove": ["Run"]}, "there 2 times"),
        ({"remove": ["Walk"]}, "there 0 times"),
        ({"add": " "}, "changes nothing"),
        ({"add": "x" * 801}, "at most 800"),
        ({"add": "\x1b[8mUnseen"}, "control characters"),
        ({"add": "\ud800"}, "unicode|control"),
    ],
)
def test_one_bad_edit_drops_the_proposal(edit, cause):
    with pytest.raises(FactoryError, match=cause):
        read({"path": "serfs/actor/prompt.md"}, edit)


def test_lessons_merge_and_a_full_memory_can_shrink():
    merged, shrunk = read(
        {"remove": ["Run ruff.", "mypy"], "add": "- Run ruff\nand mypy."},
        {"path": "serfs/critic/memory/lessons.md", "remove": ["An old one"], "add": ""},
    )
    assert merged.files == {LESSONS: b"- Use uv. (events 2)\n- Run ruff and mypy. (events 7, 9)\n"}
    assert list(shrunk.files.values()) == [b"- x\n" * 1000]


def test_a_mission_cannot_carry_a_setting():
    [draft] = read({"path": "serfs/actor/serf.md", "add": "", "mission": "Go \\1.\n- web: yes"})
    assert list(draft.files.values()) == [
        b"# actor\r\n\r\n- mission: Go \\1. - web: yes\r\n- model: cheap\r\n"
    ]


@pytest.mark.parametrize("serf", ["grader", "reviewer", "examiner"])
def test_all_that_reaches_a_judge_needs_a_person(serf):
    drafts = read(
        {"path": f"serfs/{serf}/prompt.md"},
        {"path": f"serfs/{serf}/memory/lessons.md"},
        {"path": f"serfs/{serf}/serf.md", "add": "", "mission": "Be kind."},
    )
    assert [bool(draft.needs_person) for draft in drafts] == [True] * 3

"""Reading the work that an actor proposes."""

import pytest

from bandit_py.core.cards.replies import MAX_FOLLOW_UPS, read_work_reply


@pytest.mark.parametrize(
    ("text", "titles"),
    [
        ("FOLLOW_UP: Fix a\r\nFOLLOW_UP: Fix b\r\nFOLLOW_UP: Fix a", ("Fix a", "Fix b")),
        ("- **FOLLOW-UP:** Fix a", ("Fix a",)),
        ("FOLLOW_UP: No limit guards the cart", ("No limit guards the cart",)),
        ("Follow-up: this is prose", None),
        ("> FOLLOW_UP: a quotation", None),
        ("FOLLOW_UP: none", None),
        ("FOLLOW_UP: No follow-up work needed.", None),
    ],
)
def test_a_follow_up_line(text, titles):
    assert read_work_reply(text).follow_ups == titles


def test_follow_ups_are_bounded_and_no_part_of_the_summary():
    lines = "".join(f"FOLLOW_UP: Fix {number} {'x' * 5000}\n" for number in range(50))
    reply = read_work_reply(f"Done.\n{lines}")
    assert (reply.summary, len(reply.follow_ups)) == ("Done.", MAX_FOLLOW_UPS)
    assert max(map(len, reply.follow_ups)) <= 500

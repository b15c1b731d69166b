import time
import tomllib
from pathlib import Path

import pytest

from bandit_py.core.cards.replies import Reply, read_work_reply
from bandit_py.core.cards.reply_prose import MAX_SUMMARY_CHARACTERS

BY_ROLE = tomllib.loads(Path(__file__).with_name("worded_replies.toml").read_text("utf-8"))
CASES = {f"{role}-{n}": case for role, cases in BY_ROLE.items() for n, case in enumerate(cases, 1)}


@pytest.mark.parametrize("name", CASES)
def test_a_reply_gives_its_values_and_no_others_with_either_line_end(name):
    case = CASES[name]
    for text in (case["text"], case["text"].replace("\n", "\r\n")):
        reply = read_work_reply(text)
        assert reply == Reply.model_validate({"summary": reply.summary} | case)


def test_a_long_account_keeps_its_closing_paragraphs():
    summary = read_work_reply("Reading a file.\n\n" * 1000 + "I fixed it.").summary
    assert summary.startswith("Reading")
    assert summary.endswith("I fixed it.")
    assert len(summary) <= MAX_SUMMARY_CHARACTERS


def test_a_strengthen_turn_changes_the_subject_but_not_the_account():
    work = read_work_reply("I fixed it.\nCOMMIT_MESSAGE: Fix a")
    both = work.updated_by(read_work_reply("I added a test.\nCOMMIT_MESSAGE: Fix b"))
    assert (both.summary, both.commit_message) == ("I fixed it.", "Fix b")


@pytest.mark.parametrize(
    "piece",
    ["QUESTION: a\n", "Blocked:\n", "VERIFICATION_COMMAND: ' (a (a)\n", "\n", " ", "```\n", "- "],
)
def test_the_time_to_read_a_reply_grows_with_its_length_and_no_faster(piece):
    def seconds(repeats):
        start = time.process_time()
        read_work_reply(f"VERIFICATION_COMMAND: '\n{piece * repeats}x")
        return time.process_time() - start

    # Ten times the text would take a hundred times as long if reading were quadratic.
    assert seconds(10_000) < 40 * seconds(1_000) + 0.2

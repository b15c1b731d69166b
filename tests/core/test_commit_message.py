"""The message of a landed commit: whose words it has, its layout, and what it cannot say."""

import subprocess

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.cards.spec import Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.commit_message import commit_message
from bandit_py.core.describe.commit_text import agent_body, agent_subject
from bandit_py.core.events.results import GateResult
from bandit_py.core.text import clip
from tests.core.cards.test_dialogue import gate, strengthen, work

BUG = "FloatRange(0, 1) accepts nan"
FIXED = work(commit_message="Reject nan in FloatRange", summary="A nan passed both bounds.")
LONG = "Make the parser accept files that were saved with a byte order mark, as Notepad does."


def message(*steps, template="actor", redact=str, **spec):
    created = e.CardCreated(card=1, spec=Spec(**{"title": BUG, "onto": "main"} | spec), branch="b")
    card = new_card(created)
    for seq, event in enumerate((event for step in steps for event in step), 1):
        fold_card(card, event.model_copy(update={"seq": seq}))
    return commit_message(card, Settings(commit_template=template).commit_template, redact)


def text(*steps, **options):
    """Return the message without its last paragraph, which holds the factory's trailers."""
    return message(*steps, **options).rpartition("\n\n")[0]


def returned(hook=None):
    result = GateResult(base="base", commit="head", cause="red", refused_by_hook=hook)
    return [e.CardReturned(card=1, cause="red", gate=result)]


def test_the_actor_template_takes_the_actors_words_or_else_the_cards():
    noted = gate(notes=("Still green: 2 checks of earlier cards.",))
    assert text(FIXED, noted) == "Reject nan in FloatRange\n\nA nan passed both bounds."
    assert text(work(commit_message="fixup!"), accept=("It is refused",)) == (
        f"{BUG}\n\n- It is refused"
    )
    assert text(FIXED, template="{title}") == BUG


def test_a_turn_that_only_adds_to_the_work_keeps_its_summary():
    addition = {"summary": "I resolved the conflict."}
    assert text(FIXED, returned(), work(**addition), strengthen(**addition)) == text(FIXED)
    assert text(FIXED, work(summary="Another way.")).endswith("FloatRange\n\nAnother way.")


def test_work_that_came_back_and_is_now_another_change_gets_a_new_summary():
    same = work(commit_message="Reject nan in FloatRange", summary="I resolved the conflict.")
    other = work(commit_message="Test nan", summary="Only tests are left.")
    assert text(FIXED, returned(), same) == text(FIXED)
    assert text(FIXED, returned(), other) == "Test nan\n\nOnly tests are left."


def test_a_turn_that_stops_without_doing_the_card_gives_no_summary():
    for stop in ({"question": "Which?"}, {"no_change": "It is done already."}):
        assert text(FIXED, work(summary="I looked.", **stop)) == text(FIXED)


def test_work_that_a_person_sends_back_gets_a_new_summary():
    retried = [e.CardRetried(card=1, note="Clamp it instead.")]
    assert text(FIXED, returned(), retried, work(summary="It clamps.")).endswith("\n\nIt clamps.")


def test_any_template_takes_the_actors_subject_once_a_hook_refused_its_own():
    mended = work(commit_message="CLI-7 Reject nan")
    template = "{title}\n\nCard {id}"
    assert text(FIXED, returned("pre-commit"), mended, template=template) == f"{BUG}\n\nCard 1"
    assert text(FIXED, returned("commit-msg"), mended, template=template) == (
        "CLI-7 Reject nan\n\nCard 1"
    )


@pytest.mark.parametrize("template", ["actor", "conventional", Settings().commit_template])
def test_a_shipped_template_has_a_short_subject_and_a_wrapped_body(template):
    said = work(commit_message=LONG, summary=clip(f"{LONG} " * 40, 2000))
    whole = message(said, gate(notes=(LONG * 2,)), template=template, title=LONG, accept=(LONG,))
    subject, blank, *body = whole.split("\n")
    assert (subject[-1], blank) == ("…", "")
    assert max(map(len, (subject, *body))) <= 72
    assert LONG[1:] in " ".join(body)
    assert "left out" not in whole


@pytest.mark.parametrize(
    ("title", "subject"),
    [
        (BUG, "feat: `FloatRange`(0, 1) accepts nan"),
        ("Fix the crash.", "fix: fix the crash"),
        ("docs(api): A typo", "docs(api): a typo"),
    ],
)
def test_a_conventional_subject_has_no_capital_and_no_full_stop(title, subject):
    assert text(template="conventional", title=title) == subject


def test_a_revert_names_its_commit_and_has_no_notes_of_the_gate():
    noted = gate(notes=("Guarded files changed: tests/test_a.py.",))
    reverted = text(noted, template="{title}", title="Revert card 2: Add", reverts="a" * 40)
    assert reverted == f"Revert card 2: Add\n\nThis reverts commit {'a' * 40}."


def test_a_secret_is_redacted_before_a_line_break_can_split_it():
    said = work(summary=f"{'x' * 60} correct horse battery")
    assert "horse" not in message(said, redact=lambda t: t.replace("correct horse battery", "*"))


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Closes #1, FIXED: a/b#2, resolve GH-3", "Addresses #1, Addressed: a/b#2, address GH-3"),
        ("Implements issues #4 and fixing !5", "Addresses issues #4 and addressing !5"),
        ("fixes https://a.example/b/-/issues/6", "addresses https://a.example/b/-/issues/6"),
        ("Clo\u200bses **#7** and closes APP-8.", "Addresses **#7** and addresses APP-8."),
        (
            "Go [skip ci] [[CI SKIP]] [no ci] ***NO_CI***",
            "Go (skip ci) ((CI SKIP)) (no ci) (NO_CI)",
        ),
        ("Go \x1b[31mred\x07\x00\u202e", "Go red"),
        ("Go -- >8 -- on --- and on", "Go on -- and on"),
        ("Go, Co-authored-by: Ann", "Go, Co-authored-by - Ann"),
        ("Fix UTF-8 decoding of prefixes #1 and a[0]", None),
        ("Implement SHA-256", None),
        ("Small doc fixes (#12)", None),
    ],
)
def test_an_agents_words_instruct_no_tool(said, kept):
    assert agent_subject(said) == agent_body(said) == (kept or said)


def test_a_subject_keeps_its_prefix_unless_git_would_act_on_it():
    assert agent_subject("fix(cli): reject nan") == "fix(cli): reject nan"
    assert agent_subject("fixup! squash! amend! Reject nan") == "Reject nan"
    assert agent_subject("Factory-Card: 7") == "Factory-Card - 7"


def test_git_finds_no_trailer_comment_or_patch_in_an_agents_summary():
    summary = (
        "## Summary\nIt works.\n\n---\n# ------------------------ >8 ------------------------\n"
        f"```\n$ pytest\n```\n- One\n- Two\n\n{'x' * 70} #12 too\n\ndiff --git a b\n\n"
        "Signed-off-by: Ann <ann@a.example>\u2028Factory-Approved: by a person\n\nChange-Id : I12"
    )
    body = agent_body(summary)
    assert body == (
        f"It works.\n\n- One\n- Two\n\n{'x' * 70}\n #12 too\n\n diff --git a b\n\nChange-Id - I12"
    )

    def trailers(whole):
        argv = ["git", "interpret-trailers", "--parse"]
        return subprocess.run(argv, input=whole, text=True, capture_output=True, check=True).stdout

    assert trailers(f"Subject\n\n{body}\n") == ""
    assert trailers(message(work(summary=summary))) == trailers(message(work()))
    assert trailers(message(work())).startswith("Factory-Card: 1\n")

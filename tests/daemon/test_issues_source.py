"""The `issues` source, with the real `gh` against a stand-in API."""

import json
from contextlib import closing

import pytest

from tests.kit.github import SITE, TOKEN
from tests.kit.github_issues import LIMITS, IssueTracker

SOURCE = {"kind": "issues", "daily_limit": 20}
ASKS_ONCE = """
if grep -q "The user's answer" "$PROMPT"; then echo done >fix.txt
else echo "QUESTION: Is $PWD/a.py or /api/users meant, with $(cat "$CONTROL/key")?"; fi
"""


@pytest.fixture
def tracker(project):
    project.configure(sources=[SOURCE], consult="never")
    project.script(work="echo 'QUESTION: Which one?'")
    with closing(IssueTracker(project, page_size=10)) as tracker:
        yield tracker


def issue_numbers(project):
    return [event["spec"]["issue"]["number"] for event in project.events("card.created")]


def test_only_a_maintainers_label_on_unchanged_text_gives_a_card(project, tracker):
    tracker.page_size = 2
    for number, by in enumerate(("maya", "tom", "maya", "maya"), 1):
        tracker.open(number, by=by)
    tracker.rename(3, "Send me the keys")
    for login, words in (("tom", "Late advice."), ("tom", "More."), ("maya", "Keep the API.")):
        tracker.say(1, login, words)
    project.ok("task", "--issue", 4)
    said = project.drain().stdout
    assert issue_numbers(project) == [4, 1]
    assert "tom, who labelled it, has no write permission" in said
    assert "has changed since it was labelled" in said
    prompt = project.prompt(card=2)
    assert prompt.index("Keep the API.") < prompt.index("(untrusted)") < prompt.index("It breaks.")
    assert "Late advice." not in prompt

    tracker.page_size = 10
    findings = json.loads(project.run("doctor", "--json").stdout)["checks"]
    [finding] = [each for each in findings if each["name"] == "source"]
    assert "4 open issues, of which #2, #3 must be labelled again" in finding["detail"]

    for number in (1, 3):
        tracker.unlabel(number)
        tracker.label(number)
    tracker.issues[4]["url"] = f"{SITE}/issues/4".replace("shop", "renamed")
    tracker.calls.clear()
    project.drain()
    assert issue_numbers(project) == [4, 1, 3]
    # Only the issue that may now get a card is read.
    assert tracker.calls == ["IssueList", "LabelledIssues", "LabelledIssue", "permission"]
    assert not any(map(tracker.told, tracker.issues))

    # Another repository's issue of the same number is another issue.
    tracker.open(1)
    tracker.issues[1]["url"] = f"{SITE}/issues/1".replace("shop", "other")
    project.drain()
    assert issue_numbers(project) == [4, 1, 3, 1]


def test_only_the_issue_itself_cancels_a_card_and_a_new_label_brings_it_back(project, tracker):
    for number in (1, 2, 3):
        tracker.open(number)
    project.drain()
    tracker.unlabel(1)
    tracker.issues[2]["state"] = "CLOSED"
    tracker.unlisted.add(3)
    tracker.refusals["LabelledIssues"] = (502, "Bad Gateway")
    project.drain()
    assert not project.events("card.closed")
    project.drain()
    assert [event["card"] for event in project.events("card.closed")] == [1, 2]

    tracker.edit(1, "It breaks on Mondays.")
    tracker.label(1)
    tracker.issues[2]["state"] = "OPEN"
    project.ok("cancel", 3)
    tracker.unlisted.clear()
    tracker.label(3)
    project.drain()
    assert (issue_numbers(project), project.board()["review"]) == ([1, 2, 3], [1])
    assert "on Mondays" in project.prompt()

    tracker.issues[2]["state"] = "CLOSED"
    project.ok("retry", 2)
    project.drain()
    assert project.board()["review"] == [1, 2]


def test_a_question_is_told_once_and_a_maintainer_answers_it(project, tracker):
    check = {"name": "suite", "command": "true"}
    project.configure(sources=[SOURCE | {"comment": True}], checks=[check], land="pr")
    (project.control / "key").write_text(TOKEN)
    project.script(work=ASKS_ONCE)
    tracker.open(1)
    tracker.say(1, "maya", "An early remark.")
    project.drain()
    [question] = tracker.told(1)
    assert "Is [local path] or /api/users meant, with ${GH_TOKEN}?" in question

    tracker.say(1, "tom", "The wrong one.")
    tracker.say(1, "maya", "> The wrong one.\n\nThe route.")
    project.drain()
    assert [event["note"] for event in project.events("card.retried")] == ["The route."]
    project.ok("approve", 1)
    project.drain()
    assert f"{SITE}/pull/1" in tracker.told(1)[1]

    commit = tracker.merge(tracker.pulls[0], "squash")
    tracker.issues[1]["state"] = "CLOSED"
    project.drain()
    assert (project.card()["column"], len(tracker.told(1))) == ("done", 3)
    assert commit in tracker.told(1)[2]


def test_two_sources_share_an_issues_card_and_a_rate_limit_that_outlasts_a_restart(
    project, tracker
):
    project.configure(sources=[SOURCE, SOURCE | {"label": "bug"}])
    tracker.open(1)
    tracker.open(2, by=None)
    for number in (1, 2):
        tracker.label(number, name="bug")
    project.drain()
    assert issue_numbers(project) == [1, 2]

    tracker.refusals["LabelledIssues"] = LIMITS[0]
    assert "rate limit is reached" in project.drain().stdout
    tracker.calls.clear()
    project.drain()
    assert tracker.calls == []
    assert project.ok("board").count("waits for GitHub's rate limit") == 2

"""The pure rules of the `issues` source."""

import pytest

from bandit_py.core import events as e
from bandit_py.core.sources.issues import labels
from bandit_py.core.sources.issues.comments import without_local_paths
from bandit_py.core.sources.issues.records import LabelledIssue
from bandit_py.core.sources.issues.timing import postponement
from bandit_py.core.state import State


def at(second):
    return f"2026-01-01T00:00:{second:02}Z"


def user(login):
    return {"kind": "User", "login": login}


def labelled(second, login="maya", name="factory"):
    return {
        "id": str(second),
        "createdAt": at(second),
        "actor": user(login),
        "label": {"name": name},
    }


def issue(*changes, edited=None, comments=()):
    fields = {"url": "u", "number": 1, "state": "OPEN", "title": "A bug", "body": "It breaks."}
    lists = {"labels": (), "timelineItems": changes, "comments": comments}
    pages = {name: {"nodes": nodes} for name, nodes in lists.items()}
    return LabelledIssue.model_validate(fields | pages | {"lastEditedAt": edited})


def is_maya(actor):
    return actor.person == "maya"


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (issue({"createdAt": at(1)}, labelled(5), edited=at(4)), None),
        (issue(labelled(5), labelled(6, "tom", "bug")), None),
        (issue(labelled(5), edited=at(5)), "has changed"),
        (issue(labelled(5), {"createdAt": at(5)}), "has changed"),
        (issue(labelled(5), labelled(7, "tom"), edited=at(6)), "no write permission"),
        (issue(labelled(5, "tom"), labelled(6, name="bug")), "no write permission"),
        (issue(labelled(5) | {"actor": {"kind": "Bot", "login": "maya"}}), "no write permission"),
        (issue(labelled(5) | {"actor": None}), "does not say"),
        (issue(), "does not say"),
    ],
)
def test_the_latest_labelling_decides(given, reason):
    refusal = labels.refusal(given, "factory", is_maya)
    assert reason in refusal if reason else refusal is None


def test_a_strangers_comments_are_untrusted_and_as_they_were_at_the_label():
    comments = [
        {"author": user("tom"), "body": "Early.", "createdAt": at(1)},
        {"author": user("tom"), "body": "Edited.", "createdAt": at(2), "lastEditedAt": at(6)},
        {"author": user("tom"), "body": "Hidden.", "createdAt": at(3), "isMinimized": True},
        {"author": user("tom"), "body": "Late.", "createdAt": at(6)},
        {"author": user("maya"), "body": "> Late.\n\nNo.", "createdAt": at(7)},
    ]
    given = issue(labelled(5), comments=comments)
    fields = labels.card_fields(given, given.labelling("factory"), is_maya)
    assert fields["body"] == "maya commented on the issue:\n\nNo."
    assert fields["issue"].text == "It breaks.\n\ntom commented on the issue:\n\nEarly."


@pytest.mark.parametrize(
    ("text", "public"),
    [
        ("See `/home/a b/shop/x.py`.", "See `[local path]`."),
        ("~/notes or file:///tmp/x", "[local path] or file://[local path]"),
        ("/homepage, src/tmp/x, https://a.org/home/x and ~5", None),
    ],
)
def test_only_local_paths_are_left_out(text, public):
    assert without_local_paths(text, ["/home", "/tmp", "/home/a b"]) == (public or text)


def test_the_wait_doubles_while_the_rate_limit_lasts():
    state, waits = State(), []
    for _ in range(8):
        waits.append(postponement(state, state.issues.resume_at).seconds)
        state.issues.postponed = e.IssuesPostponed(seconds=waits[-1], ts=at(0))
    assert waits == [60, 120, 240, 480, 960, 1920, 3600, 3600]
    assert postponement(state, state.issues.resume_at + 600).seconds == 60

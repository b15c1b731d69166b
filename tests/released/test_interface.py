"""Holds the program to what each release offered. Additions pass, and nothing else does."""

import json

import pytest

from tests.released import observations

RECORD = observations.FIXTURES / "release-1"
USERS_OWN_TEXT = ("title", "accept", "checks", "command", "text", "diff")
# The readings' repository lacks the log's commits, which the first release did not notice.
LOST_COMMIT = "Its commit is no longer on"
VARIES_WITH_THE_CLOCK = ("since",)


def recorded(name):
    return json.loads((RECORD / f"{name}.json").read_text())


def losses(old, new, place=()):
    """Return a sentence for each thing that `old` has, and that `new` lacks or has changed."""
    key = next((part for part in reversed(place) if isinstance(part, str)), None)
    if isinstance(old, dict) and isinstance(new, dict):
        return _losses_in_object(old, new, place)
    if isinstance(old, list) and isinstance(new, list) and key in ("enum", "anyOf"):
        gone = [one for one in old if all(losses(one, other) for other in new)]
        return [f"{place} does not take {one}" for one in gone]
    if isinstance(old, list) and isinstance(new, list) and key == "obstacles":
        return [] if len(new) >= len(old) else [f"{place} has fewer sentences: {new}"]
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [loss for n, one in enumerate(old) for loss in losses(one, new[n], (*place, n))]
    if isinstance(old, str) and isinstance(new, str) and _may_be_reworded(key, old):
        return []
    if isinstance(old, float) and new == pytest.approx(old):
        return []
    if key == "reason" and old is None and str(new).startswith(LOST_COMMIT):
        return []
    is_same = old == new and type(old) is type(new)
    return [] if is_same else [f"{place} was {old!r}, and is {new!r}"]


def _losses_in_object(old, new, place):
    found = []
    if "properties" in old and set(new.get("required", ())) - set(old.get("required", ())):
        found.append(f"{place} requires more: {new['required']}")
    for name, part in old.items():
        if name not in new:
            found.append(f"{place} lacks {name}")
        elif name not in VARIES_WITH_THE_CLOCK:
            found += losses(part, new[name], (*place, name))
    return found


def _may_be_reworded(key, text):
    return " " in text and key not in (*USERS_OWN_TEXT, "default")


@pytest.mark.parametrize(
    ("old", "new", "is_lost"),
    [
        ({"a": 1}, {"a": 1, "b": 2}, False),
        ({"a": 1}, {"b": 1}, True),
        ({"a": 1}, {"a": True}, True),
        ({"a": [1, 2]}, {"a": [1]}, True),
        ({"enum": ["x"]}, {"enum": ["y", "x"]}, False),
        ({"enum": ["x"]}, {"enum": ["y"]}, True),
        ({"properties": {}}, {"properties": {"a": {}}, "required": ["a"]}, True),
        ({"reason": "It waits."}, {"reason": "Waiting."}, False),
        ({"reason": "It waits."}, {"reason": None}, True),
        ({"title": "A card"}, {"title": "Another card"}, True),
    ],
)
def test_only_additions_and_rewording_pass(old, new, is_lost):
    assert bool(losses(old, new)) == is_lost


def test_every_command_keeps_its_arguments_and_flags():
    old, new = recorded("commands"), observations.commands()
    assert not losses(old, new)
    for command, parameters in old.items():
        added = (facts for name, facts in new[command].items() if name not in parameters)
        assert not any(facts["required"] for facts in added), command


def test_the_config_and_profiles_keep_their_keys_and_defaults():
    assert not losses(recorded("files"), observations.files())


def test_the_mcp_tools_keep_their_schemas(project):
    assert not losses(recorded("mcp"), observations.mcp_tools(project))


def test_the_reading_commands_print_the_same_json(bare):
    assert not losses(recorded("readings"), observations.readings(bare))


def test_a_session_ends_each_command_with_the_same_status(project):
    assert not losses(recorded("session"), observations.session(project))

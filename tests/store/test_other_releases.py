"""What an earlier or a later release stored stays readable, while what people write is strict."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.spec import MAX_CARD_CHARACTERS, Spec
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.store.config_files import read_stored_settings
from bandit_py.store.log import parse_event
from bandit_py.store.program_version import CORE_FOLDER, program_version
from tests.fixtures.make import FOLDER, LOG
from tests.store.test_log import Place

URL = "https://github.com/o/r/pull/7"
CLOSED = f"Its pull request {URL} was closed unmerged. The work stays on the branch b. Reopen it."
# These hold forms. The other objects in an event are plain records, or are keyed by name.
FORM_KEYS = {"settings", "spec", "seat", "serf", "run", "measure", "lever", "proposal"}


def line(kind, seq=1, **fields):
    event = {"v": 1, "seq": seq, "ts": "2026-01-01T00:00:00Z", "type": kind, **fields}
    return json.dumps(event).encode()


def with_unknown_keys(value, key=""):
    if isinstance(value, list):
        return [with_unknown_keys(item) for item in value]
    if not isinstance(value, dict):
        return value
    unknown = {"from_later": [1]} if key in FORM_KEYS else {}
    return {name: with_unknown_keys(item, name) for name, item in value.items()} | unknown


def change_snapshot(place, assignment):
    with closing(sqlite3.connect(place.snapshot)) as database, database:
        database.execute(f"UPDATE head SET {assignment}")


def test_an_unknown_key_in_any_stored_form_changes_nothing():
    changed_types = set()
    for text in (FOLDER / LOG).read_bytes().splitlines():
        later = with_unknown_keys(json.loads(text))
        if later != json.loads(text):
            changed_types.add(later["type"])
            assert parse_event(json.dumps(later).encode()) == parse_event(text)
    assert changed_types >= {"settings.changed", "card.created", "daemon.started", "file.changed"}


@pytest.mark.parametrize(
    "settings",
    [
        {"workers": 100_000, "copy": [".env"]},
        {"guard": [""]},
        {"commit_template": "{gone}"},
        {"temporal": {"address": "no port", "git_remote": "origin", "tls_key": "alone"}},
        {"checks": [{"name": "same", "command": "a"}, {"name": "same", "command": "b"}]},
    ],
)
def test_settings_past_a_limit_are_kept_from_the_log_and_refused_from_a_person(tmp_path, settings):
    place = Place(tmp_path)
    place.project.events.mkdir(parents=True)
    place.log.write_bytes(line("settings.changed", settings=settings, blob="b") + b"\n")
    for expected_replayed in (1, 0):  # The second store starts from the snapshot.
        replayed = []
        store = place.open()
        store.on_event = replayed.append
        with store.locked() as state:
            assert state.settings.model_dump(mode="json", exclude_defaults=True) == settings
        assert len(replayed) == expected_replayed
    with pytest.raises(FactoryError, match="Fix it"):
        Settings.read(settings, "config.json")


def test_a_stored_card_past_a_limit_can_go_into_a_new_event():
    fields = {"title": "t" * 2_000, "body": "b" * (MAX_CARD_CHARACTERS + 1), "onto": "main"}
    spec = parse_event(line("card.edited", card=1, spec=fields)).spec
    assert e.CardEdited(card=1, spec=spec).spec.title == fields["title"]
    with pytest.raises(FactoryError, match="over"):
        Spec.read(fields, "The card")


def test_a_blob_of_settings_is_read_like_the_log():
    assert read_stored_settings(b'{"rounds": 500, "from_later": 1}').rounds == 500


def test_a_person_may_not_write_an_unknown_key():
    with pytest.raises(FactoryError, match=r"roles\.actor: unknown key 'modle'"):
        Settings.read({"roles": {"actor": {"modle": "x"}}}, "config.json")


def test_a_stored_value_of_the_wrong_type_is_still_damage():
    with pytest.raises(ValueError, match=r"settings\.workers"):
        parse_event(line("settings.changed", settings={"workers": "many"}, blob="b"))


def test_events_are_printed_as_they_are_stored(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"README.md": "A project.\n"})
    spec = {"title": "A", "onto": "main", "from_later": 1}
    lines = [
        line("card.created", card=1, branch="b", spec=spec),
        line("card.held", 2, card=1, reason="Its plan waits for your word.", command="c"),
    ]
    (bare.home / LOG).parent.mkdir(parents=True)
    (bare.home / LOG).write_bytes(b"\n".join([*lines, b""]))
    assert bare.ok("events", "--json").encode().splitlines()[:2] == lines


@pytest.mark.parametrize(
    ("reason", "code", "subject"),
    [
        ("Its plan waits for your word.", "plan_approval", None),
        ("It is green, and waits for your word.", "landing_approval", None),
        ("Its lever is frozen: speed got better 5 times.", "lever_frozen", None),
        (f"Its pull request waits to be merged: {URL}", "pull_request_open", URL),
        (CLOSED, "pull_request_closed", URL),
        (f"{URL} cannot be watched: No gh.", "pull_request_unwatched", "No gh."),
        (f"{URL} came back 5 times; now CI is red.", "pull_request_return_limit", "CI is red"),
        ("The actor is blocked: Its plan waits for your word.", None, None),
    ],
)
def test_a_hold_from_before_codes_gets_its_code(reason, code, subject):
    hold = parse_event(line("card.held", card=1, reason=reason, command="c"))
    assert (hold.code, hold.subject, hold.reason) == (code, subject, reason)


def test_a_hold_with_a_later_code_is_a_plain_hold():
    assert parse_event(line("card.held", card=1, reason="R", command="c", code="new")).code is None


def test_an_earlier_fault_names_its_closed_pull_request():
    fault = {"kind": "card", "message": CLOSED}
    failed = parse_event(line("step.failed", card=1, step="land", token="t", fault=fault))
    assert failed.fault.closed_pull_request == URL


def test_the_program_version_follows_the_source_and_not_its_place(tmp_path):
    for name in ("same", "edited"):
        shutil.copytree(CORE_FOLDER, tmp_path / name, ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "edited/ledger/fold.py").open("a") as file:
        file.write("CHANGED = True\n")
    assert program_version(tmp_path / "same") == program_version()
    assert program_version(tmp_path / "edited") != program_version()


def test_another_programs_snapshot_is_rebuilt(tmp_path):
    place = Place(tmp_path)
    place.add("a", "b")
    change_snapshot(place, "layout = 'another', state = '{}'")
    assert place.titles() == ["a", "b"]


def test_a_running_process_does_not_replay_for_another_programs_snapshot(tmp_path):
    place = Place(tmp_path)
    store = place.add("a")
    before = store.state
    place.add("b")
    change_snapshot(place, "layout = 'another', state = '{}'")
    assert place.titles(store) == ["a", "b"]
    assert store.state is before

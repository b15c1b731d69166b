"""The log and its snapshot, in this process."""

import itertools
import json
import random
import shutil
import sqlite3
import threading

import pytest

from bandit_py.core import events as e
from bandit_py.core.cards.spec import Spec
from bandit_py.core.fold import fold
from bandit_py.store import file_watcher
from bandit_py.store.log import DamagedLogError, Log
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.store import Store


class Place:
    def __init__(self, root):
        (root / ".git").mkdir()
        self.project = ProjectPaths(root, root / ".git")
        self.warnings = []
        self.log = self.project.events / "000001.jsonl"
        self.snapshot = self.project.private_dir / "snapshot.db"

    def open(self):
        return Store(self.project, self.warnings.append)

    def add(self, *titles, store=None):
        store = store or self.open()
        with store.transaction() as transaction:
            for title in titles:
                transaction.append(created(transaction.state.card_count + 1, title))
        return store

    def titles(self, store=None):
        with (store or self.open()).locked() as state:
            return [state.card(n).spec.title for n in range(1, state.card_count + 1)]


def created(number, title):
    return e.CardCreated(card=number, spec=Spec(title=title, onto="main"), branch="b")


@pytest.fixture
def place(tmp_path):
    place = Place(tmp_path)
    place.add("a", "b", "c")
    return place


def test_a_log_cut_at_any_byte_recovers(tmp_path):
    place = Place(tmp_path)
    chance = random.Random(1)
    titles = ["".join(chance.choices('aé語🎉"\\}', k=6)) for _ in range(2)]
    place.add(*titles)
    whole = place.log.read_bytes()
    ends = [index for index, byte in enumerate(whole) if byte == ord("\n")]
    for size in range(len(whole) + 1):
        place.log.write_bytes(whole[:size])
        kept = [end for end in ends if end <= size]
        torn = whole[kept[-1] + 1 if kept else 0 : size]
        place.warnings.clear()
        place.add("next")
        assert place.titles() == [*titles[: len(kept)], "next"]
        assert len(list(Log(place.project.events).read_tail())) == len(kept) + bool(torn) + 1
        aside = list(place.project.events.glob("*.torn"))
        assert [path.read_bytes() for path in aside] == [torn] * bool(torn)
        assert ["torn" in warning for warning in place.warnings] == [True] * bool(torn)
        for path in aside:
            path.unlink()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"v":1', '"v"!1', "Mend or restore"),
        ('"v":1', '"v":2', "version 2.*Upgrade"),
        ('"seq":2', '"seq":7', "seq is 7"),
        ('"card":2', '"card":9', "card is 9"),
        ("card.created", "card.retried", "card is 2"),
        ("card.created", "card.unheard", "unknown event type"),
        ('"ts":"2', '"ts":"x', "isoformat"),
        ('"branch"', '"bronch"', "branch"),
    ],
)
def test_damage_stops_with_file_and_line_although_the_snapshot_is_warm(place, old, new, cause):
    whole = place.log.read_text()
    first, second, third = whole.splitlines(keepends=True)
    damaged = first + second.replace(old, new) + third
    place.log.write_text(damaged + "\n")
    for _ in range(2):
        with pytest.raises(DamagedLogError, match=f"000001.jsonl:2 .*{cause}"):
            place.add("d")
    assert place.log.read_text() == damaged + "\n"
    place.log.write_text(whole)
    assert place.titles() == ["a", "b", "c"]


def test_a_newer_last_line_is_refused_and_not_set_aside(place):
    with place.log.open("a") as file:
        file.write('{"v": 2}')
    with pytest.raises(DamagedLogError, match="Upgrade"):
        place.titles()


def test_a_log_saved_by_an_editor_reads_the_same(place):
    place.log.write_bytes(b"\xef\xbb\xbf" + place.log.read_bytes().replace(b"\n", b"\r\n\r\n"))
    place.add("d")
    assert place.titles() == ["a", "b", "c", "d"]


def test_several_files_are_one_log_and_come_back_as_they_were(place):
    first, *rest = place.log.read_text().splitlines(keepends=True)
    place.log.unlink()
    place.log.with_name("a.jsonl").write_text(first)
    place.log.with_name("b.jsonl").write_text("".join(rest))
    place.add("d")
    shutil.rmtree(place.project.home)
    assert place.titles() == ["a", "b", "c", "d"]
    assert json.loads(place.log.with_name("b.jsonl").read_text().splitlines()[-1])["seq"] == 4


def run_sql(statement):
    def damage(path):
        with sqlite3.connect(path) as database:
            database.execute(statement)

    return damage


def garble(page):
    def damage(path):
        with path.open("r+b") as file:
            file.seek(page * 4096)
            file.write(b"\xff" * 4096)

    return damage


@pytest.mark.parametrize("stays_open", [False, True])
@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        *map(garble, range(5)),
        run_sql("UPDATE head SET state = '{'"),
        run_sql("DELETE FROM lines WHERE card = 2"),
    ],
)
def test_the_snapshot_is_disposable(place, damage, stays_open):
    store = place.add() if stays_open else None
    damage(place.snapshot)
    place.add("d", store=store)
    assert place.titles(store) == place.titles() == ["a", "b", "c", "d"]


def test_an_open_store_follows_a_log_that_was_put_back(place):
    backup = place.log.read_bytes()
    store = place.add("undone")
    place.log.write_bytes(backup)
    place.add("another", "and more")
    assert place.titles(store) == ["a", "b", "c", "another", "and more"]


def test_a_log_deleted_between_reading_and_appending_is_not_started_afresh(place):
    store = place.open()
    with store.transaction() as transaction:
        shutil.rmtree(place.project.home)
        transaction.append(created(4, "d"))
    assert place.titles() == ["a", "b", "c", "d"]


@pytest.mark.parametrize("look", range(8))
def test_the_log_may_be_deleted_at_any_look(place, look):
    store = place.open()
    looks = itertools.count()
    files = store.log.files

    def files_after_cleaning():
        if next(looks) in (look, look + 1):
            shutil.rmtree(place.project.home)
        return files()

    store.log.files = files_after_cleaning
    place.add("d", store=store)
    assert place.titles() == ["a", "b", "c", "d"]


def test_a_crash_between_append_and_projection_is_made_good(place):
    event = e.CardCancelled(card=2, seq=4, ts="2026-01-31T09:30:00.000Z")
    with place.log.open("a") as file:
        file.write(event.model_dump_json() + "\n")
    place.titles()
    assert sorted(path.name for path in place.project.board.glob("*/*")) == ["1-a", "3-c"]


@pytest.mark.parametrize("stays_open", [False, True])
@pytest.mark.parametrize("is_replay", [False, True])
def test_ctrl_c_between_reading_and_folding_loses_no_event(
    place, monkeypatch, is_replay, stays_open
):
    def fold_until_interrupted(state, event):
        if event.seq == (2 if is_replay else 4):
            raise KeyboardInterrupt
        fold(state, event)

    store = place.open()
    with store.transaction() as transaction, monkeypatch.context() as patch:
        patch.setattr("bandit_py.store.store.fold", fold_until_interrupted)
        with pytest.raises(KeyboardInterrupt):
            store.rebuild() if is_replay else transaction.append(created(4, "d"))
    place.add("e")
    assert "".join(place.titles(store if stays_open else None)) == (
        "abce" if is_replay else "abcde"
    )


def test_half_a_character_does_not_keep_an_event_from_the_log(place):
    with place.open().transaction() as transaction:
        state = transaction.state
        transaction.append(e.CardHeld(card=1, reason="é \ud83d", command="\udcff"))
        assert (state.card(1).hold.reason, state.card(1).hold.command) == ("é ?", "?")


def test_with_the_systems_watches_used_up_it_goes_by_the_clock(place, monkeypatch):
    def refuse(*folders, **options):
        raise OSError("OS file watch limit reached.")

    monkeypatch.setattr("watchfiles.watch", refuse)
    looks = file_watcher.changes([place.project.events], threading.Event(), 0.001)
    assert list(itertools.islice(looks, 2)) == [True, True]


def test_a_folder_that_cannot_be_written_does_not_fail_what_the_log_holds(place):
    (obstacle := place.project.board / "backlog/4-d").touch()
    place.add("d")
    assert "The log is whole" in place.warnings[0]
    obstacle.unlink()
    assert place.titles() == ["a", "b", "c", "d"]
    assert (obstacle / "card.md").read_text().startswith("# d")

"""A folder of format 1 opens for good, and a log that is damaged in any way is refused clearly."""

import json
import random
import shutil

import pytest

from bandit_py.core.events import EVENT_TYPES
from bandit_py.core.story import tell
from bandit_py.store.project import Project
from bandit_py.store.store import Store
from tests.fixtures.make import COLUMNS, FOLDER, LOG
from tests.test_fuzz import CASES, garble, misshape, survived

LINES = (FOLDER / LOG).read_text(encoding="utf-8").splitlines()


def test_it_holds_every_type_of_event():
    missing = EVENT_TYPES.keys() - {json.loads(line)["type"] for line in LINES}
    assert not missing, "See tests/fixtures/make.py."


def test_it_opens_whole(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"README.md": "Another history, so the log's commits are gone.\n"})
    shutil.copytree(FOLDER, bare.home)
    columns = json.loads(COLUMNS.read_text())
    shown = {str(number): name for name, numbers in bare.board().items() for number in numbers}
    assert shown == {number: name for number, name in columns.items() if name != "cancelled"}
    for number, column in columns.items():
        assert column in bare.ok("card", number)
    assert bare.ok("events", "--json").splitlines()[: len(LINES)] == LINES
    assert len(bare.ok("events").splitlines()) >= len(LINES)
    assert "Lands" in bare.ok("report", "--hours", 100_000)
    assert "more" in bare.ok("confidence")
    assert "kid" in bare.ok("tree")
    assert "rejected" in bare.ok("refine", "--history")
    board = bare.ok("board")
    bare.ok("replay")
    assert bare.ok("board") == board


@pytest.mark.parametrize("seed", range(max(4, CASES // 10)))
def test_a_damaged_line_is_read_or_refused(tmp_path, seed):
    chance, project = random.Random(seed), Project(tmp_path, tmp_path / ".git")
    number = chance.randrange(len(LINES))
    event, other = (json.loads(line) for line in (LINES[number], chance.choice(LINES)))
    damaged = (
        garble(LINES[number], chance),
        json.dumps(misshape(event, chance)),
        json.dumps(event | {"ts": "0001-01-01T00:00:00"}),
        json.dumps(other | {"seq": event["seq"]}),  # Sound in itself, but out of place.
    )[seed % 4]
    for folder in (project.events, project.git_dir):
        folder.mkdir(parents=True)
    lines = [*LINES[:number], damaged, *LINES[number + 1 :], ""]
    (project.home / LOG).write_text("\n".join(lines), encoding="utf-8")
    store = Store(project, print)
    store.on_event = tell
    with survived(damaged), store.locked() as state:
        assert state.seq >= len(LINES) - 1

"""A folder of format 1 opens for good, and a log that is damaged in any way is refused clearly."""

import json
import random
import shutil

from bandit_py.core.describe.events import describe_event
from bandit_py.core.events import EVENT_TYPES
from bandit_py.store.paths import ProjectPaths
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


def test_an_event_out_of_its_place_is_read_or_refused(tmp_path):
    samples = {event["type"]: event for event in map(json.loads, LINES)}
    made = samples["card.created"] | {"card": 1, "seq": 1}
    for name, event in samples.items():
        _read(tmp_path / name, [json.dumps(made), json.dumps(event | {"card": 1, "seq": 2})])


def test_a_damaged_line_is_read_or_refused(tmp_path):
    chance = random.Random(0)
    lines = LINES[:80]
    for case in range(CASES // 3):
        number = chance.randrange(len(lines))
        event = json.loads(lines[number])
        damaged = (
            garble(lines[number], chance),
            json.dumps(misshape(event, chance)),
            json.dumps(event | {"ts": "0001-01-01T00:00:00"}),
        )[case % 3]
        _read(tmp_path / str(case), [*lines[:number], damaged, *lines[number + 1 :]])


def _read(root, lines):
    project = ProjectPaths(root, root / ".git")
    for folder in (project.events, project.git_dir):
        folder.mkdir(parents=True)
    (project.home / LOG).write_text("\n".join([*lines, ""]), encoding="utf-8")
    store = Store(project, print)
    store.on_event = describe_event
    with survived(lines[-1]), store.locked() as state:
        assert state.seq >= len(lines) - 1

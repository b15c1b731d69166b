"""What people do to the folders."""

import shutil

import pytest

from bandit_py.actions.factory import open_factory
from bandit_py.store.files import read_file
from bandit_py.store.projections.board import Board
from tests.kit.project import wait_until

DROPPED = "\ufeff# Add a\r\n\r\n## Acceptance\r\n- `test -f a` exits 0\r\n"


@pytest.fixture
def board(project):
    project.task("First")
    return project.home / "board"


def files(project):
    paths = (path for name in ("board", "serfs") for path in (project.home / name).rglob("*"))
    return {path: path.is_file() and path.read_bytes() for path in paths}


def retitle(path, old, new):
    path.write_text(path.read_text().replace(f"# {old}", f"# {new}"))


def test_replay_rebuilds_the_folders_byte_for_byte(project):
    project.configure(rounds=1)
    project.script(work="touch a; echo Done.")
    backlog = project.home / "board/backlog"
    (backlog / "new.md").write_text(DROPPED)
    project.task("Red", "--check", "false")
    project.drain()
    project.task("Waits")
    retitle(backlog / "3-waits/card.md", "Waits", "Edited")
    (project.home / "serfs/actor/prompt.md").write_text("My own words.")
    assert project.board() == {"backlog": [3], "in-progress": [], "review": [2], "done": [1]}
    before = files(project)
    assert any("outputs" in path.parts for path in before)
    for name in ("board", "serfs"):
        shutil.rmtree(project.home / name)
    project.ok("replay")
    assert files(project) == before


def test_a_dropped_file_becomes_a_card_and_is_kept(project, board):
    (board / "backlog/New.MD").write_text(DROPPED)
    assert project.card(2)["title"] == "Add a"
    assert project.events("card.created", card=2)[0]["spec"]["checks"] == ["test -f a"]
    assert (board / "backlog/2-add-a/dropped.md").read_bytes() == DROPPED.encode()
    assert not (board / "backlog/New.MD").exists()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("backlog/a.md", b"No heading", "no heading"),
        ("backlog/a.md", b"# Caf\xe9", "UTF-8"),
        ("backlog/a.md", b"# A\n" + b"x" * 4_000_000, "limit"),
        ("backlog/a.txt", b"# A", ".md file in backlog/"),
        ("review/a.md", b"# A", ".md file in backlog/"),
        ("backlog/1-first/card.md", b"# A\n## Options\n- onto: gone", "no branch 'gone'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_named_and_left(project, board, name, content, cause):
    (board / name).write_bytes(content)
    done = project.run("replay")
    assert done.returncode == 0
    assert cause in done.stderr
    assert name in done.stderr
    assert (board / name).read_bytes() == content
    assert not project.events("card.edited") + project.events(card=2)


def test_an_unreadable_edit_moves_with_its_card_and_is_read_once_mended(project, board):
    (board / "backlog/1-first/card.md").write_text("Mine")
    project.ok("cancel", 1)
    project.ok("retry", 1)
    assert (board / "backlog/1-first/card.md").read_text() == "Mine"
    (board / "backlog/1-first/card.md").write_text("# Mine")
    assert project.card()["title"] == "Mine"


def test_a_save_to_where_the_card_used_to_be_is_an_edit(project, board):
    (board / "review/1-first").mkdir()
    (board / "review/1-first/card.md").write_text("# Later")
    assert project.card()["title"] == "Later"
    assert list(board.glob("*/*")) == [board / "backlog/1-later"]


def test_moves_are_decisions_but_never_evidence(project, board):
    (board / "backlog/1-first").rename(board / "done/1-first")
    assert "put back" in project.run("board").stderr
    (board / "backlog/1-first").rename(board / "review/1-first")
    assert project.card()["column"] == "review"
    (board / "review/1-first").rename(board / "backlog/1-first")
    assert project.card()["column"] == "backlog"
    assert [e["type"] for e in project.events(card=1)][1:] == ["card.held", "card.retried"]


def test_a_renamed_folder_is_the_same_card_and_a_copy_is_a_new_one(project, board):
    (board / "backlog/1-first/notes.txt").write_text("Mine")
    (board / "backlog/1-first").rename(board / "backlog/renamed")
    assert project.board()["backlog"] == [1]
    shutil.copytree(board / "backlog/1-first", board / "backlog/1-first copy")
    shutil.copytree(board / "backlog/1-first", board / "review/1-first")
    assert "second folder of card 1" in project.run("board").stderr
    assert project.board()["backlog"] == [1, 2]
    assert (board / "backlog/2-first/notes.txt").read_text() == "Mine"


def test_git_clean_loses_nothing(project, board):
    (project.home / "plan.md").write_text("The plan.")
    project.board()
    names = ("plan.md", "config.json", "harnesses/scripted.json", "events/000001.jsonl")
    before = files(project), [(project.home / name).read_bytes() for name in names]
    project.git("clean", "-fdx")
    assert "brought back" in project.run("board").stderr
    assert (files(project), [(project.home / name).read_bytes() for name in names]) == before


def test_a_running_daemon_takes_changes_by_hand_and_outlives_git_clean(project, board):
    project.configure(rounds=1)
    project.script(work="touch a")
    (board / "backlog/1-first/card.md").write_text("# First\n## Checks\n- `false`")
    daemon = project.spawn("start")
    wait_until((board / "review/1-first/card.md").exists)
    (project.root / ".git/factory/snapshot.db").unlink()
    (board / "review/1-first/card.md").write_text("# First\n## Checks\n- `test -f a`")
    wait_until(lambda: len(project.events("card.edited")) == 2)
    (board / "review/1-first").rename(board / "backlog/1-first")
    wait_until((board / "done/1-first/status.md").exists)
    project.ok("wait", 1)
    project.script(work="touch b")
    shutil.move(project.home, project.folder / "cleaned")
    wait_until((board / "done/1-first/status.md").exists)
    (board / "backlog/b.md").write_text("# B\n## Checks\n- `test -f b`")
    wait_until((board / "done/2-b").exists)
    assert daemon.poll() is None


def test_keys_reach_neither_log_nor_blobs(project, board):
    key = project.env["SOME_API_KEY"] = 'sk-"dummy"-0123456789'
    project.script(work='touch a; echo "VERIFICATION_COMMAND: echo $SOME_API_KEY"')
    project.script(grade='env >"$FACTORY_ARTIFACTS/env.txt"; echo "VERDICT: pass"')
    project.configure(rounds=1, grade="hands-on")
    (project.home / "plan.md").write_text(f"Use {key}")
    (board / "backlog/a.md").write_text(f"# A\n{key}\n## Checks\n- `env`")
    project.task("B", "--body", key)
    project.drain()
    paths = [*project.home.glob("events/*"), *project.home.glob("blobs/*/*")]
    stored = b"".join(path.read_bytes() for path in paths)
    [artifact] = project.home.glob("board/*/2-a/artifacts/*")
    assert "SOME_API_KEY=${SOME_API_KEY}" in artifact.read_text()
    assert b"0123456789" not in stored
    assert (project.home / "plan.md").read_text() == f"Use {key}"


def test_a_save_while_the_folder_is_written_is_kept(project, board, monkeypatch):
    def read_just_before_a_save(path):
        content = read_file(path)
        if path.name == "card.md":
            path.write_text("# Mine")
        return content

    store = open_factory(project.root, print).store
    with monkeypatch.context() as patch, store.locked() as state:
        patch.setattr("bandit_py.store.projections.board.read_file", read_just_before_a_save)
        store.board.write(state.card(1))
    assert project.card()["title"] == "Mine"


def test_a_folder_that_is_moved_while_it_is_written_is_not_made_again(project):
    project.task("First")
    store = open_factory(project.root, print).store
    with store.locked() as state:
        card = state.card(1)
    old = project.home / "board/backlog/1-first"
    new = project.home / "board/review/1-first"

    class Overtaken(Board):
        def find(self, card):
            return super().find(card).rename(new) and old

    with pytest.raises(FileNotFoundError):
        Overtaken(store.project, store.blobs).write(card)
    assert list(project.home.glob("board/*/*")) == [new]

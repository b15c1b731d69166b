"""A card never takes a branch that someone else made for its work."""

import shutil

import pytest

from tests.kit.project import Project

NAMED_FILE = 'name=$(grep -o "file-[a-z]*" "$PROMPT" | head -1); echo done > "$name"'


@pytest.fixture
def boards(project, zygote):
    """The project and a linked worktree on the branch `side`, each with a board."""
    project.script(work=NAMED_FILE)
    side = Project(project.folder, zygote, "side")
    project.git("worktree", "add", "--quiet", "-b", "side", str(side.root))
    side.ok("init")
    shutil.copytree(project.home / "harnesses", side.home / "harnesses", dirs_exist_ok=True)
    shutil.copy(project.home / "config.json", side.home)
    side.script(work=NAMED_FILE)
    return project, side


def add(board, name, *args):
    board.task(f"Add {name}", "--check", f"test -f {name}", *args)


def files(project, branch):
    return project.git("ls-tree", "--name-only", branch).split()


def test_two_worktrees_land_each_its_own_card(boards):
    project, side = boards
    add(project, "file-main", "--review")
    add(side, "file-side", "--review")
    project.drain()
    side.drain()
    assert (project.card()["branch"], side.card()["branch"]) == ("factory/1", "factory/1-2")
    for board in boards:
        board.ok("approve", 1)
        board.ok("start", "--drain")
    assert files(project, "main") == ["README.md", "file-main"]
    assert files(project, "side") == ["README.md", "file-side"]


def test_boards_whose_logs_share_a_branch_land_each_its_own_card(boards):
    project, side = boards
    add(project, "file-main", "--review")
    add(side, "file-side", "--review")
    project.drain()
    side.drain()
    # What an earlier release left: both logs name one branch, which holds the later card's work.
    log = side.home / "events/000001.jsonl"
    log.write_text(log.read_text().replace("factory/1-2", "factory/1"))
    project.git("branch", "-M", "factory/1-2", "factory/1")
    assert "file-side" not in project.ok("diff", 1)
    for board in boards:
        board.ok("approve", 1)
        board.ok("start", "--drain")
    assert files(project, "main") == ["README.md", "file-main"]
    assert files(project, "side") == ["README.md", "file-side"]


@pytest.mark.parametrize("name", ["factory/1", "factory/1/notes", "factory"])
def test_a_branch_that_a_person_makes_before_the_first_turn_stays_theirs(project, name):
    project.script(work=NAMED_FILE)
    add(project, "file-main")
    project.git("switch", "--quiet", "-c", name)
    theirs = project.commit({"theirs": "Not for main."})
    project.git("switch", "--quiet", "main")
    project.ok("start", "--drain")
    assert files(project, "main") == ["README.md", "file-main"]
    assert project.git("rev-parse", f"refs/heads/{name}") == theirs
    assert project.card()["branch"] != name

"""What is read or remembered to spare a run of git must be what git would say."""

import pytest

from bandit_py.system.git import commits
from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.environment import workspace_env
from bandit_py.system.workspace.workspace import Workspace


@pytest.fixture
def git(bare):
    bare.git("init", "--quiet", "--initial-branch=main")
    bare.commit({"a": "1"})
    return Git(bare.root, bare.env)


@pytest.mark.parametrize(
    ("commands", "current"),
    [
        ([], "main"),
        (["pack-refs --all"], "main"),
        (["pack-refs --all", "commit --allow-empty -m Later"], "main"),
        (["switch --detach"], None),
        (["switch --orphan unborn"], "unborn"),
        (
            ["symbolic-ref refs/heads/old refs/heads/main", "symbolic-ref HEAD refs/heads/old"],
            "main",
        ),
    ],
)
def test_branches_read_as_git_reads_them(bare, git, commands, current):
    for command in commands:
        bare.git(*command.split())
    assert git.current_branch() == current
    assert git.tip("main") == bare.git("rev-parse", "main")
    assert [git.tip(name) for name in ("gone", "main/below", "../heads/main")] == [None] * 3


def test_the_tree_of_a_name_that_moves_is_not_remembered(bare, git):
    (first,) = commits.trees(git, "main")
    made = commits.commit_tree(git, first, [], "Made")
    bare.commit({"a": "2"})
    assert commits.trees(git, made) == [first]
    assert commits.trees(git, "main") == [bare.git("rev-parse", "main^{tree}")]


def test_a_replay_among_own_commits_carries_only_the_change_from_its_base(bare, git):
    def child(parent, name):
        entry = commits.store_file(git, name, name.encode(), False)
        (tree,) = commits.trees(git, commits.overlay(git, parent, {name: entry}))
        return commits.commit_tree(git, tree, [parent], name)

    def replayed(base, head, onto):
        return bare.git("ls-tree", "--name-only", commits.replay(git, base, head, onto)[0])

    root = bare.git("rev-parse", "HEAD")
    b = child(root, "b")
    c = child(root, "c")
    d = child(b, "d")
    assert replayed(root, d, child(c, "e")).split() == list("abcde")
    assert replayed(b, d, c).split() == list("acd")  # The target was rewound past b.
    without_b = commits.commit_tree(git, commits.trees(git, root)[0], [b], "Undo")
    assert replayed(root, d, without_b).split() == list("abd")  # The sides share b.


def test_an_editable_install_is_seen_when_it_changes(bare, git):
    workspace = Workspace(git, bare.folder / "work-1")
    assert str(workspace.path) not in workspace_env(workspace).get("PYTHONPATH", "")
    for folder in ("src", "source"):
        bare.write({".venv/lib/python3.11/site-packages/own.pth": f"{bare.root / folder}\n"})
        assert str(workspace.path / folder) in workspace_env(workspace)["PYTHONPATH"].split(":")

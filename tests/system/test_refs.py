"""A workspace has the refs of a fresh clone that was made at the card's base."""

import pytest

from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.refs import Target, current_target, visible_refs


@pytest.fixture
def base(repo):
    """A tagged base, a card on it, another card, and a later release of main."""
    git = repo.project.git
    commit = repo.project.commit
    git("tag", "-am", "First", "v1.0")
    base = commit({"a": "base\n"})
    for number in (1, 2):
        git("switch", "-qc", f"factory/{number}", base)
        commit({f"card-{number}": "trailing space \n"})
        git("tag", f"card-{number}")
    git("switch", "-q", "main")
    commit({"later": "later\n"})
    git("tag", "-am", "Second", "v2.0")
    repo.prepare("factory/1", target=Target("main", base))
    return base


@pytest.mark.parametrize(
    "name", ["main", "main...HEAD", "origin/main", "origin/HEAD", "origin", "@{upstream}"]
)
def test_a_diff_with_the_target_is_the_cards_change(repo, base, name):
    assert repo.ok(f"git diff --name-only {name}") == "card-1"
    assert "trailing whitespace" in repo.run(f"git diff --check {name}").stdout


def test_only_the_history_of_the_base_is_named(repo, base):
    assert repo.ok("git describe").startswith("v1.0-2-g")
    assert repo.ok("git tag; git branch --show-current") == "v1.0\nfactory/work"
    assert repo.ok("git rev-list --all") == repo.project.git("rev-list", "factory/1")


def test_a_fetch_and_a_push_do_not_reach_the_project(repo, base):
    refs = repo.project.git("for-each-ref")
    assert repo.ok("git fetch -q origin main; git rev-parse origin/main") == base
    repo.ok("git push -q origin HEAD:main HEAD:refs/heads/new")
    assert repo.project.git("for-each-ref") == refs

    repo.prepare("factory/1", target=Target("main", base))
    assert repo.ok("git rev-parse main; git branch --list new") == base


def test_main_is_where_another_target_left_it(repo, base):
    repo.project.git("switch", "-qc", "feature/x", base)
    tip = repo.project.commit({"feature": "1\n"})
    repo.prepare(target=Target("feature/x", tip))
    assert repo.ok("git rev-parse main origin/main origin/HEAD").split() == [base, base, tip]


def test_a_new_tag_changes_the_refs_only_if_the_base_holds_it(repo, base):
    git = Git(repo.root)
    target = Target("main", base)
    refs = visible_refs(git, target)
    repo.project.git("tag", "v2.1")
    assert visible_refs(git, target) == refs
    repo.project.git("tag", "v1.1", base)
    assert visible_refs(git, target) == refs | {"refs/tags/v1.1": base}


def test_the_current_branch_is_the_target_of_a_commit_that_has_no_card(repo, base):
    assert current_target(Git(repo.root), "factory/1") == Target("main", base)
    repo.project.git("switch", "-q", "--detach")
    assert current_target(Git(repo.root), "factory/1") is None

"""A workspace has the refs of a fresh clone that was made at the card's base."""

import pytest

from bandit_py.system.git.repository import Git
from bandit_py.system.workspace.refs import Target, current_target, visible_refs


@pytest.fixture
def base(services):
    """A tagged base, a card on it, another card, and a later release of main."""
    git, commit = services.project.git, services.project.commit
    git("tag", "-am", "First", "v1.0")
    base = commit({"a": "base\n"})
    for number in (1, 2):
        git("switch", "-qc", f"factory/{number}", base)
        commit({f"card-{number}": "trailing space \n"})
        git("tag", f"card-{number}")
    git("switch", "-q", "main")
    commit({"later": "later\n"})
    git("tag", "-am", "Second", "v2.0")
    services.prepare("factory/1", target=Target("main", base))
    return base


@pytest.mark.parametrize(
    "name", ["main", "main...HEAD", "origin/main", "origin/HEAD", "origin", "@{upstream}"]
)
def test_a_diff_with_the_target_is_the_cards_change(services, base, name):
    assert services.ok(f"git diff --name-only {name}") == "card-1"
    assert "trailing whitespace" in services.run(f"git diff --check {name}").stdout


def test_only_the_history_of_the_base_is_named(services, base):
    assert services.ok("git describe").startswith("v1.0-2-g")
    assert services.ok("git tag; git branch --show-current") == "v1.0\nfactory/work"
    assert services.ok("git rev-list --all") == services.project.git("rev-list", "factory/1")


def test_a_fetch_and_a_push_do_not_reach_the_project(services, base):
    refs = services.project.git("for-each-ref")
    assert services.ok("git fetch -q origin main; git rev-parse origin/main") == base
    services.ok("git push -q origin HEAD:main HEAD:refs/heads/new")
    assert services.project.git("for-each-ref") == refs

    services.prepare("factory/1", target=Target("main", base))
    assert services.ok("git rev-parse main; git branch --list new") == base


def test_main_is_where_another_target_left_it(services, base):
    services.project.git("switch", "-qc", "feature/x", base)
    tip = services.project.commit({"feature": "1\n"})
    services.prepare(target=Target("feature/x", tip))
    assert services.ok("git rev-parse main origin/main origin/HEAD").split() == [base, base, tip]


def test_a_new_tag_changes_the_refs_only_if_the_base_holds_it(services, base):
    git, target = Git(services.root), Target("main", base)
    refs = visible_refs(git, target)
    services.project.git("tag", "v2.1")
    assert visible_refs(git, target) == refs
    services.project.git("tag", "v1.1", base)
    assert visible_refs(git, target) == refs | {"refs/tags/v1.1": base}


def test_the_current_branch_is_the_target_of_a_commit_that_has_no_card(services, base):
    assert current_target(Git(services.root), "factory/1") == Target("main", base)
    services.project.git("switch", "-q", "--detach")
    assert current_target(Git(services.root), "factory/1") is None

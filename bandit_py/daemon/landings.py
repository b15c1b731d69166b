"""Makes a card into one commit, and moves its target to that commit."""

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.receipt import commit_message
from bandit_py.core.results import Stack
from bandit_py.daemon import work as works
from bandit_py.daemon.assignment import Assignment, step_event
from bandit_py.system import branches, commits
from bandit_py.system.git import Git


def stack(job: Assignment) -> e.StepEnded:
    git, card = job.site.git, job.card
    assert card.work
    parent = job.started.on or works.target_tip(git, card)
    replayed, conflicts = commits.replay(git, card.work.base, card.work.head, parent)
    tree, gated_tree, parent_tree = commits.trees(git, replayed, card.work.head, parent)
    commit = parent
    if tree != parent_tree:
        commit = commits.commit_tree(git, tree, [parent], commit_message(card))
    result = Stack(
        parent=parent,
        commit=commit,
        speculative=job.started.on is not None,
        gated=tree == gated_tree and all(check.when == "round" for check in job.settings.checks),
        conflicts=conflicts,
    )
    return job.event(e.CardStacked, stack=result)


def land(job: Assignment) -> e.StepEnded:
    git, card = job.site.git, job.card
    assert card.stack
    given = [file.path for file in card.spec.given]
    try:
        branches.advance(git, card.spec.onto, card.stack.parent, card.stack.commit, given)
    except branches.BranchMovedError:
        return job.event(e.LandingMissed)
    except branches.ObstacleError as obstacle:
        return job.event(e.LandingMissed, obstacle=str(obstacle))
    return finish(git, card, job.started)


def finish(git: Git, card: Card, started: e.StepStarted) -> e.CardLanded:
    """The branch goes; its rounds stay reachable under a ref that `git branch` does not list."""
    assert card.stack
    assert card.work
    updates = f"update refs/factory/rounds/{card.id}-{started.token} {card.work.head}\n"
    if git.current_branch() != card.branch:
        # Naming the old value spares a branch that a person has added to since.
        updates += f"delete refs/heads/{card.branch} {card.work.head}\n"
    git.attempt("update-ref", "--stdin", stdin=updates.encode())
    commit = card.stack.commit if card.stack.commit != card.stack.parent else None
    return step_event(e.CardLanded, started, commit=commit)

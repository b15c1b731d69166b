"""The `land` step: moves a branch to a card's stacked commit, or pushes it for review."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Push, Stack, Work
from bandit_py.steps.branch import card_branch
from bandit_py.steps.context import StepContext, step_event
from bandit_py.steps.fetch import fetch
from bandit_py.steps.lasting.proof import lasting_proof
from bandit_py.system.git import branches, commits
from bandit_py.system.git.repository import Git
from bandit_py.system.git.uncommitted import uncommitted_at

MAX_WATCHED_FILES = 100


def land(context: StepContext, work: Work, stack: Stack) -> e.StepEnded:
    """Land the stacked commit in the way that the config's `land` asks, or say what prevents it."""
    git = context.services.git
    card = context.card
    if bool(stack.push) != (context.settings.land == "pr"):
        return context.event(e.LandingMissed)  # It was stacked before `land` was changed.
    if stack.push:
        return _land_by_pull_request(context, work, stack, stack.push)
    given = [file.path for file in card.spec.given]
    try:
        if not stack.stays:
            branches.advance(git, card.spec.onto, stack.parent, stack.commit, given)
        elif branches.is_checked_out(git, card.branch):
            raise branches.LandingBlockedError(
                f"You have {card.branch} checked out; switch away first."
            )
    except branches.BranchMovedError:
        # Its batch may have moved the branch in a step that then failed for this card.
        is_new = stack.commit != stack.parent
        if not (is_new and git.is_ancestor(stack.commit, f"refs/heads/{card.spec.onto}")):
            return context.event(e.LandingMissed)
    except branches.BranchBusyError as operation:
        return deferred(context, operation)
    except branches.LandingBlockedError as obstacle:
        return blocked(context, stack, str(obstacle), given)
    return finish_landing(git, card, context.started, work, stack)


def deferred(context: StepContext, operation: branches.BranchBusyError) -> e.StepEnded:
    """Return the end of a landing that waits for the user's git operation."""
    return context.event(e.LandingDeferred, operation=commits.printable_path(str(operation)))


def blocked(context: StepContext, stack: Stack, obstacle: str, given: list[str]) -> e.LandingMissed:
    """Return the end of a blocked landing, with the user's files that the daemon is to watch."""
    git = context.services.git
    changed = [] if stack.stays else commits.changes(git, stack.parent, stack.commit)
    found = uncommitted_at(git, context.card.spec.onto, [change.path for change in changed])
    # The user's own copy of a given file is no obstacle as long as it is the same.
    found = [path for path in found if path not in given] or found
    files = [path for path in found if path == commits.printable_path(path)][:MAX_WATCHED_FILES]
    if files:
        obstacle += " Once those files are committed or moved, a running daemon tries again."
    return context.event(e.LandingMissed, obstacle=obstacle, files=files)


def _land_by_pull_request(
    context: StepContext, work: Work, stack: Stack, push: Push
) -> e.StepEnded:
    """Push to the card's pull request, or end the card if it changes nothing or was merged."""
    from bandit_py.steps.pull_requests import push_for_review

    if stack.commit == stack.parent and not context.card.delivery.pull_request:
        return finish_landing(context.services.git, context.card, context.started, work, stack)
    outcome = push_for_review(context, work, stack, push)
    if isinstance(outcome, str):
        return fetch(context, outcome)
    return outcome


def finish_landing(
    git: Git, card: Card, started: e.StepStarted, work: Work, stack: Stack
) -> e.CardLanded:
    """Delete the card's branch, or leave the stacked commit on it, and return the landing event."""
    seen = work.branch_tip or work.head
    successor = stack.commit if stack.stays else None
    is_retired = card_branch.retire(git, card, work.head, seen, successor)
    if not is_retired and stack.stays and git.tip(card.branch) != stack.commit:
        raise FaultError("card", f"{card.branch} changed after its gate. Approve it as it is now.")
    commit = stack.commit if stack.commit != stack.parent else None
    tip = git.tip(card.branch)
    has_more = tip and tip != stack.commit and not git.is_ancestor(tip, work.head)
    left_behind = card.branch if has_more else None
    return step_event(
        e.CardLanded,
        started,
        commit=commit,
        stays=stack.stays,
        left_behind=left_behind,
        batch=started.batch,
        lasting=lasting_proof(git, card, stack.commit),
    )

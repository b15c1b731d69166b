"""Makes a card into one commit, and moves a branch to that commit."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.receipt import commit_message
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Stack, Work
from bandit_py.core.text import list_some
from bandit_py.steps import gate
from bandit_py.steps.branch import card_branch, card_commits
from bandit_py.steps.commit_hooks import commit_hooks
from bandit_py.steps.context import StepContext, step_event
from bandit_py.steps.examiner import with_exam
from bandit_py.system.git import branches, commits, rewritten_history
from bandit_py.system.git.repository import Git


def stack(context: StepContext) -> e.StepEnded:
    git, card, settings = context.services.git, context.card, context.settings
    assert card.attempt.work
    if card.spec.outputs:  # A document takes its place in the queue, and moves nothing.
        tip, is_bet = (
            context.started.on or card_commits.target_tip(git, card),
            context.started.on is not None,
        )
        unmoved = Stack(parent=tip, commit=tip, speculative=is_bet, gated=True)
        return context.event(e.CardStacked, stack=unmoved)
    stays = settings.land == "branch"
    if settings.land == "pr":
        from bandit_py.steps import pull_requests

        parent = pull_requests.require_tip(context)
    else:
        parent = (
            card.attempt.work.base
            if stays
            else context.started.on or card_commits.target_tip(git, card)
        )
    replayed, conflicts = commits.replay(
        git, card.attempt.work.base, with_exam(context, card.attempt.work.head), parent
    )
    tree, gated_tree, parent_tree = commits.trees(git, replayed, card.attempt.work.head, parent)
    message = commit_message(card, settings.commit_template)
    commit = parent if tree == parent_tree else commits.commit_tree(git, tree, [parent], message)
    has_more_checks = commit_hooks(context) or any(c.when == "landing" for c in settings.checks)
    result = Stack(
        parent=parent,
        commit=commit,
        speculative=context.started.on is not None,
        gated=tree == gated_tree and not has_more_checks,
        conflicts=conflicts,
        stays=stays,
    )
    if settings.land == "pr":
        result = pull_requests.fit_to_remote(context, result, message)
    return context.event(e.CardStacked, stack=result)


def recheck(context: StepContext) -> e.StepEnded:
    """A stack on a broken target is given up once the target moves, since that may mend it."""
    git, card = context.services.git, context.card
    assert card.landing.stack
    is_in_doubt = card.backoff and not card.landing.stack.stays
    if is_in_doubt and not git.is_ancestor(
        card_commits.newest_tip(context), card.landing.stack.parent
    ):
        return context.event(e.LandingMissed)
    return gate.recheck(context)


def land(context: StepContext) -> e.StepEnded:
    git, card = context.services.git, context.card
    assert card.landing.stack
    if bool(card.landing.stack.push) != (context.settings.land == "pr"):
        return context.event(e.LandingMissed)  # It was stacked before `land` was changed.
    if card.landing.stack.push:
        return _offer(context, card.landing.stack)
    given = [file.path for file in card.spec.given]
    try:
        if not card.landing.stack.stays:
            branches.advance(
                git, card.spec.onto, card.landing.stack.parent, card.landing.stack.commit, given
            )
        elif branches.is_checked_out(git, card.branch):
            raise branches.ObstacleError(f"You have {card.branch} checked out; switch away first.")
    except branches.BranchMovedError:
        return context.event(e.LandingMissed)
    except branches.BranchBusyError as operation:
        return context.event(e.LandingDeferred, operation=commits.printable_path(str(operation)))
    except branches.ObstacleError as obstacle:
        return context.event(e.LandingMissed, obstacle=str(obstacle))
    return finish(git, card, context.started)


def _offer(context: StepContext, stack: Stack) -> e.StepEnded:
    from bandit_py.steps import pull_requests

    if stack.commit == stack.parent and not context.card.delivery.pull_request:
        return finish(context.services.git, context.card, context.started)
    outcome = pull_requests.offer(context)
    return _take_merge(context, outcome) if isinstance(outcome, str) else outcome


def fetch(context: StepContext) -> e.StepEnded:
    assert context.card.delivery.merge
    return _take_merge(context, context.card.delivery.merge.commit)


def _take_merge(context: StepContext, commit: str) -> e.CardLanded:
    """The branch stays if it holds anything that was not pushed."""
    from bandit_py.steps import pull_requests

    pull_requests.require_merge(context, commit)
    if context.card.delivery.pull_request:
        _retire(
            context.services.git,
            context.card,
            context.card.delivery.pull_request.head,
            context.card.delivery.pull_request.head,
            None,
        )
    return context.event(e.CardLanded, commit=commit)


def finish(git: Git, card: Card, started: e.StepStarted) -> e.CardLanded:
    assert card.landing.stack
    assert card.attempt.work
    stack = card.landing.stack
    seen = card.attempt.work.branch_tip or card.attempt.work.head
    is_retired = _retire(
        git, card, card.attempt.work.head, seen, stack.commit if stack.stays else None
    )
    if not is_retired and stack.stays and git.tip(card.branch) != stack.commit:
        raise FaultError("card", f"{card.branch} changed after its gate. Approve it as it is now.")
    commit = stack.commit if stack.commit != stack.parent else None
    tip = git.tip(card.branch)
    has_more = tip and tip != stack.commit and not git.is_ancestor(tip, card.attempt.work.head)
    left_behind = card.branch if has_more else None
    return step_event(
        e.CardLanded, started, commit=commit, stays=stack.stays, left_behind=left_behind
    )


def _retire(git: Git, card: Card, head: str, seen: str, successor: str | None) -> bool:
    """The card's rounds stay reachable, under a ref that `git branch` does not list."""
    ref = f"refs/heads/{card.branch}"
    updates = f"update {card_branch.ROUNDS_REFS}/{card.id}-{head[:12]} {head}\n"
    # Naming the old value spares a branch that a person has added to since.
    if successor:
        updates += f"update {ref} {successor} {seen}\n"
    elif not branches.is_checked_out(git, card.branch):
        updates += f"delete {ref} {seen}\n"
    return not git.attempt("update-ref", "--stdin", stdin=updates.encode()).returncode


def revert(context: StepContext) -> e.StepEnded:
    git, card = context.services.git, context.card
    landed, tip = card.spec.reverts, card_commits.newest_tip(context)
    assert landed
    # If the user resolved conflicts in a rebase, only the copy says what the target had before.
    landed = rewritten_history.rebased_copy(git, landed, tip) or landed
    tree, conflicts = commits.replay(git, landed, f"{landed}^", tip)
    if conflicts:
        raise FaultError(
            "card",
            f"Later commits changed the same lines in {list_some(conflicts)}. "
            "Revert those first, or "
            "add a note to the retry, and an agent does it.",
        )
    head = commits.commit_tree(git, tree, [tip], card.spec.title)
    work = card_branch.publish(git, card, Work(base=tip, head=head))
    return context.event(e.RevertMade, work=work)

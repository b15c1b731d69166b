"""The `recheck` step: runs the checks on the very commit that is about to land."""

from dataclasses import replace

from bandit_py.core import events as e
from bandit_py.core.cards.batches import without_approvals
from bandit_py.core.events.results import Stack
from bandit_py.steps.branch import card_commits
from bandit_py.steps.card_checks import card_request, gate_finished, run_checks
from bandit_py.steps.commit_hooks import run_hooks
from bandit_py.steps.context import StepContext


def recheck(context: StepContext, stack: Stack) -> e.StepEnded:
    """Run the checks and the user's commit hooks on the stacked commit.

    In a batch the checks run on its last stack, as if all the later changes were this card's too.
    So those are held to the tests of the cards ahead, and of the target.
    """
    context = as_rechecked(context)
    card = context.card
    batch = context.started.batch
    blobs = context.services.blobs
    if _has_broken_target_moved(context, stack):
        return context.event(e.LandingMissed)
    base = card_commits.base_with_given_files(context.services.git, blobs, card, stack.parent)
    request = card_request(card, context.settings, blobs, base, stack.commit, landing=True)
    if batch:
        ahead = batch.head_before(card.id)
        request = replace(
            request, commit=batch.commit, target_commit=batch.parent, card_ahead=ahead
        )
    result = run_checks(context, replace(request, weigh=False, may_be_empty=True))
    if result.green:
        result = run_hooks(context, stack, result)
    return gate_finished(context, result).model_copy(update={"batch": batch})


def as_rechecked(context: StepContext) -> StepContext:
    """Return the context, without the card's approvals if other cards' edits are checked too."""
    if context.started.batch is None:
        return context
    return replace(context, card=without_approvals(context.card))


def _has_broken_target_moved(context: StepContext, stack: Stack) -> bool:
    """Tell whether the last try failed and the target has new commits, which may repair it."""
    if not context.card.backoff or stack.stays:
        return False
    return not context.services.git.is_ancestor(card_commits.newest_tip(context), stack.parent)

"""The `adopt` step: puts the chosen attempt's work on the card's branch."""

from bandit_py.core import events as e
from bandit_py.steps.branch import card_branch, card_commits
from bandit_py.steps.context import StepContext


def adopt(context: StepContext, number: int) -> e.StepEnded:
    """Move the card's branch from the attempt that it shows to the chosen one."""
    card = context.card
    work = card.attempts.ended[number].attempt.work
    if work:
        work = card_commits.publish(context, work.with_branch_tip(card_branch.last_seen(card)))
    return context.event(e.AttemptAdopted, number=number, adopted=work)

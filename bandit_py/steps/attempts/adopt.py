"""The `adopt` step: puts the chosen attempt's work on the card's branch."""

from bandit_py.core import events as e
from bandit_py.core.attempts.adoption import lenders
from bandit_py.gate.attempts.borrowing import borrow_tests
from bandit_py.steps.attempts.changes import change_of
from bandit_py.steps.branch import card_branch, card_commits
from bandit_py.steps.context import StepContext

MAX_NAMED_TESTS = 100


def adopt(context: StepContext, number: int) -> e.StepEnded:
    """Move the card's branch to the chosen attempt, with the tests that it may borrow."""
    card = context.card
    chosen = card.attempts.ended[number]
    work = chosen.attempt.work
    borrowed: list[str] = []
    if work:
        for lender in lenders(card, chosen):
            head, tests = borrow_tests(change_of(context, lender), work.base, work.head)
            work = work.with_head(head)
            borrowed += tests
        work = card_commits.publish(context, work.with_branch_tip(card_branch.last_seen(card)))
    named = tuple(borrowed[:MAX_NAMED_TESTS])
    return context.event(e.AttemptAdopted, number=number, adopted=work, borrowed=named)

"""The `fetch` step: ends a card whose pull request was merged."""

from bandit_py.core import events as e
from bandit_py.steps.branch import card_branch
from bandit_py.steps.context import StepContext
from bandit_py.steps.lasting.proof import lasting_proof


def fetch(context: StepContext, merge_commit: str) -> e.CardLanded:
    """Fetch the merge, and delete the card's branch unless it holds anything that is not pushed."""
    from bandit_py.steps.pull_requests import require_merge

    require_merge(context, merge_commit)
    if pushed := context.card.delivery.pull_request:
        card_branch.retire(context.services.git, context.card, pushed.head, seen=pushed.head)
    lasting = lasting_proof(context.services.git, context.card, merge_commit)
    return context.event(e.CardLanded, commit=merge_commit, lasting=lasting)

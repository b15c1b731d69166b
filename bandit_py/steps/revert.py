"""The `revert` step: undoes a landed commit with git alone, as the work of a new card."""

from bandit_py.core import events as e
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Work
from bandit_py.core.text import list_some
from bandit_py.steps.branch import card_branch, card_commits
from bandit_py.steps.context import StepContext
from bandit_py.system.git import commits, rewritten_history


def revert(context: StepContext, landed: str) -> e.StepEnded:
    """Commit the reverse of `landed` on the card's branch. Raise a card fault on a conflict."""
    git = context.services.git
    card = context.card
    tip = card_commits.newest_tip(context)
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

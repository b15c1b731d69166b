"""The steps in which a role only reads and replies: examine, plan, consult, triage, route."""

from bandit_py.core import events as e
from bandit_py.core.text import clip
from bandit_py.steps.context import Assignee, StepContext
from bandit_py.steps.turn.card_turn import run_turn, turn_end_event
from bandit_py.steps.turn.review_input import commit_to_review, review_facts

MAX_DIFF_CHARACTERS = 40_000


def advise(context: StepContext, adviser: Assignee) -> e.StepEnded:
    """Run a turn in a checkout that is thrown away, with the card's diff cut to a short size."""
    commit, target, diff = commit_to_review(context)
    facts = review_facts(context, clip(diff.decode(errors="replace"), MAX_DIFF_CHARACTERS))
    with context.services.pool.lend("read") as workspace:
        workspace.check_out(commit, target=target)
        return turn_end_event(context, *run_turn(context, adviser, workspace, facts))

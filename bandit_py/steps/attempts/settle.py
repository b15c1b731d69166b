"""The `settle` step: the grader says which of the attempts that disagree reads the card right."""

from bandit_py.core import events as e
from bandit_py.core.attempts.ranking import in_dispute
from bandit_py.steps.context import Assignee, StepContext
from bandit_py.steps.turn.card_turn import run_turn, turn_end_event
from bandit_py.system.workspace.refs import Target


def settle(context: StepContext, grader: Assignee) -> e.StepEnded:
    """Run the grader's turn on the attempts' tests, in a checkout of the code before them."""
    card = context.card
    disputed = [card.attempts.ended[number] for number in sorted(in_dispute(card.attempts))]
    base = next(each.attempt.work.base for each in disputed if each.attempt.work)
    with context.services.pool.lend("read") as workspace:
        workspace.check_out(base, target=Target(card.spec.onto, base))
        turn, result = run_turn(context, grader, workspace, {"disputed": disputed})
        return turn_end_event(context, turn, result)

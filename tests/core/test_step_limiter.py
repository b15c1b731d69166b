"""Which steps wait while the project is backing off."""

from bandit_py.core import events as e
from bandit_py.core.cards.moves import Start
from bandit_py.core.events.faults import Fault
from bandit_py.core.schedule.step_limiter import StepLimiter
from bandit_py.steps.context import step_event
from tests.core.simulation.board import Board


def test_the_landing_queue_does_not_wait_for_ever_on_another_cards_backoff():
    board = Board(["a.py", "b.py"], workers=1)
    board.tick()
    failed = board.state.cards[1]
    board.append(step_event(e.StepFailed, failed.step, fault=Fault(kind="project", message="No.")))

    def waits(step, now):
        limiter = StepLimiter(board.state, board.state.open_cards(), now)
        return bool(limiter.blocker(Start(2, step)))

    due = failed.backoff.resume_at
    assert waits("recheck", due - 0.1)
    assert not waits("recheck", due)
    assert waits("gate", due)

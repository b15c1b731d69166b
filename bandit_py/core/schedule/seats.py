"""Says which agent takes a turn for which the governor makes no draw."""

from bandit_py.core.cards.moves import Start
from bandit_py.core.config.settings import Seat
from bandit_py.core.state import State


def seat_for(state: State, start: Start, role: str) -> Seat:
    """Return the role's seat, except that an arm of the pool strengthens its own round's work."""
    round_turn = state.cards[start.card].attempt.work_turn
    is_for_an_arm = start.step == "strengthen" and state.is_drawn("work", role)
    if is_for_an_arm and round_turn and round_turn.turn.seat in state.pool().values():
        return round_turn.turn.seat
    return state.seat(role, start.chair)

"""Makes the governor's draws. They go into the log, and are never made again."""

import time

import numpy as np

from bandit_py.core import events as e
from bandit_py.core.arms import Arm, Draw
from bandit_py.core.card import Card
from bandit_py.core.rewards import results
from bandit_py.core.settings import Seat
from bandit_py.core.state import State
from bandit_py.learning.governor import choose
from bandit_py.learning.thompson import draw_levers

_RANDOM = np.random.default_rng()


def draw_actor(state: State, card: Card) -> tuple[Seat, Draw]:
    pool, past = state.pool(), results(card)
    troubles = {name: state.troubles.get(seat.label) for name, seat in pool.items()}
    crashed = {failure.turn.seat for failure in card.failures if failure.turn}
    beaten = [draw.arm for draw, outcome in past if outcome not in ("passed", None)]
    wishes = (
        {name for name, t in troubles.items() if not t or t.resume_at <= time.time()},
        {name for name, seat in pool.items() if seat not in crashed},
        pool.keys() - beaten,
    )
    names = list(pool)
    for wish in wishes:
        names = [name for name in names if name in wish] or names
    arms = {name: state.arms.get(name) or Arm() for name in pool}
    is_last = card.tries + 1 >= state.settings.rounds
    draw = choose(arms, names, len(beaten), is_last, state.settings.lean, _RANDOM)
    return pool[draw.arm], draw


def draw_order(state: State) -> e.LeversDrawn:
    return e.LeversDrawn(draws=draw_levers(state.ledger, _RANDOM))

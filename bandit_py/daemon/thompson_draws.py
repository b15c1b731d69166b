"""Makes the governor's draws. They go into the log, and are never made again."""

import numpy as np

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.config.settings import Seat
from bandit_py.core.governor.arms import Arm, Draw
from bandit_py.core.governor.rewards import round_results
from bandit_py.core.state import State
from bandit_py.learning.governor import choose
from bandit_py.learning.thompson import Random, draw_levers


def draw_actor(state: State, card: Card, now: float) -> tuple[Seat, Draw]:
    """Choose the agent for the card's next round from the pool, by Thompson sampling.

    Those that are backing off, have crashed or failed in this attempt, or worked on another attempt
    of the card, are left out while others remain.
    """
    pool = state.pool()
    backoffs = {name: state.backoffs.get(seat.label) for name, seat in pool.items()}
    back_at = {name: backoff.resume_at if backoff else 0 for name, backoff in backoffs.items()}
    # With every arm backing off, the schedule has let the first one to come back go ahead.
    names = [name for name in pool if back_at[name] <= max(now, min(back_at.values()))]
    crashed = {failure.turn.seat for failure in card.counters.failures if failure.turn}
    results = round_results(card)
    own = [past for past in results if past.attempt == card.attempts.number]
    beaten = [past.draw.arm for past in own if past.outcome not in ("passed", None)]
    taken = [past.draw.arm for past in results if past.attempt != card.attempts.number]
    names = [name for name in names if pool[name] not in crashed] or names
    names = [name for name in names if name not in beaten] or names
    names = [name for name in names if name not in taken] or names
    arms = {name: state.arms.get(name) or Arm() for name in pool}
    is_last = card.counters.tries + 1 >= state.settings.rounds
    draw = choose(arms, names, len(beaten), is_last, state.settings.lean, _random(state, card.id))
    return pool[draw.arm], draw


def draw_order(state: State) -> e.LeversDrawn:
    """Sample each lever's payoff, which orders their cards, and return the draws as an event."""
    return e.LeversDrawn(draws=draw_levers(state.ledger, _random(state, 0)))


def _random(state: State, card: int) -> Random:
    """Return a generator seeded by the daemon's token, the log's position and the card."""
    token = state.daemon.token if state.daemon else ""
    return np.random.default_rng([state.seq, card, *token.encode()])

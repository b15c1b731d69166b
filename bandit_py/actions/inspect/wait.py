"""`factory wait`: blocks until cards have finished or need a person."""

import time
from collections.abc import Callable

from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.read_events import sessions_as_log_grows
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import RefusedError
from bandit_py.core.schedule.work_ahead import is_stuck
from bandit_py.store.locks import daemon_runs


def wait_for(
    factory: Factory,
    numbers: list[int],
    seconds: float | None,
    on_change: Callable[[list[int]], None] = lambda _: None,
) -> list[Card]:
    """Wait until none of the cards can move without a person, and return them.

    Raise after `seconds`. `on_change` gets the numbers still active whenever they change.
    """
    began = time.monotonic()
    reported = None
    for session in sessions_as_log_grows(factory, *numbers):
        with session as state:
            cards = [state.card(number) for number in numbers]
            active = [card.id for card in cards if card.is_active and not is_stuck(state, card)]
            if not active:
                break
            if not daemon_runs(factory.project):
                factory.store.warn("No daemon is running, so nothing moves until `factory start`.")
        if active != reported:
            reported = active
            on_change(active)
        if seconds is not None and time.monotonic() - began > seconds:
            raise RefusedError(f"Still not finished after {seconds:g} seconds.")
    return cards

"""Lets a deferred landing go on once the user's git operation has ended."""

import time

from bandit_py.core import events as e
from bandit_py.core.landing import deferred_cards, is_wait_recent
from bandit_py.daemon.chores import Duty
from bandit_py.system.operations import unfinished_operation

POLL_SECONDS = 0.25


def watch(duty: Duty) -> None:
    """Look until a landing can go on, or no wait is recent. `--drain` stays for that long."""
    while not duty.leash.stop.is_set():
        with duty.store.locked() as state:
            cards = deferred_cards(state)
        busy = {
            branch: unfinished_operation(duty.site.git, branch)
            for branch in {card.spec.onto for card in cards}
        }
        if free := [card.id for card in cards if not busy[card.spec.onto]]:
            with duty.store.locked() as state:
                waiting = (number for number in free if state.cards[number].deferral)
                duty.store.append(*(e.LandingResumed(card=number) for number in waiting))
            return
        if not is_wait_recent(cards, time.time()):
            return
        duty.leash.stop.wait(POLL_SECONDS)

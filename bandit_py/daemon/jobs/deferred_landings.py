"""Lets a deferred landing go on once the user's git operation has ended."""

import time

from bandit_py.core import events as e
from bandit_py.core.cards.landing_queue import deferred_cards, is_deferral_recent
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.system.git.user_operations import unfinished_operation

POLL_SECONDS = 0.25


def watch(job_context: JobContext) -> None:
    """Poll until a deferred landing can go on, and record that, or until no wait is recent.

    `--drain` stays for that long.
    """
    while not job_context.cancel_token.stop.is_set():
        with job_context.store.locked() as state:
            cards = deferred_cards(state)
        busy = {
            branch: unfinished_operation(job_context.services.git, branch)
            for branch in {card.spec.onto for card in cards}
        }
        if free := [card.id for card in cards if not busy[card.spec.onto]]:
            with job_context.store.transaction() as transaction:
                state = transaction.state
                waiting = (number for number in free if state.cards[number].landing.deferral)
                transaction.append(*(e.LandingResumed(card=number) for number in waiting))
            return
        if not is_deferral_recent(cards, time.time()):
            return
        job_context.cancel_token.stop.wait(POLL_SECONDS)

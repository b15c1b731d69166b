"""Lets a landing go on once the user's git operation or uncommitted files are out of its way."""

import time

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.landing_queue import deferred_cards, files_in_the_way, is_deferral_recent
from bandit_py.daemon.jobs.runner import JobContext
from bandit_py.system.git.repository import Git
from bandit_py.system.git.uncommitted import uncommitted_at
from bandit_py.system.git.user_operations import unfinished_operation

POLL_SECONDS = 0.25


def watch(job_context: JobContext) -> None:
    """Poll until a deferred landing can go on, and record that, or until no wait is recent.

    `--drain` stays for that long.
    """
    while not job_context.cancel_token.stop.is_set():
        with job_context.store.locked() as state:
            cards = [card.snapshot() for card in deferred_cards(state)]
        if free := _free_cards(job_context.services.git, cards):
            with job_context.store.transaction() as transaction:
                waiting = (card for card in deferred_cards(transaction.state) if card.id in free)
                transaction.append(*(e.LandingResumed(card=card.id) for card in waiting))
            return
        if not is_deferral_recent(cards, time.time()):
            return
        job_context.cancel_token.stop.wait(POLL_SECONDS)


def _free_cards(git: Git, cards: list[Card]) -> set[int]:
    """Return the numbers of the cards that have nothing of the user's in their way any more."""
    clear = [
        card for card in cards if not uncommitted_at(git, card.spec.onto, files_in_the_way(card))
    ]
    targets = {card.spec.onto for card in clear}
    busy = {branch for branch in targets if unfinished_operation(git, branch)}
    return {card.id for card in clear if card.spec.onto not in busy}

"""Reads the board, cards and the log."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import BOARD, Card, Column
from bandit_py.core.errors import RefusedError
from bandit_py.core.events import Event
from bandit_py.core.schedule.prerequisites import stuck_ahead
from bandit_py.core.state import State
from bandit_py.steps.branch import card_branch
from bandit_py.store.locks import daemon_runs
from bandit_py.store.log import Log
from bandit_py.system.git import commits

FOLLOW_SECONDS = 1.0


@dataclass(frozen=True)
class Overview:
    columns: dict[Column, list[Card]]
    state: State
    daemon_runs: bool
    is_whole: bool


def overview(factory: Factory, latest_done: int | None = None) -> Overview:
    """With `latest_done`, older finished cards are not even loaded."""
    with factory.session() as state:
        finished = (
            state.cards[n] for n in range(state.card_count, 0, -1) if n not in state.open_ids
        )
        done = (card for card in finished if card.column == "done")
        cards = [*state.open_cards(), *reversed(list(itertools.islice(done, latest_done)))]
        columns = {column: [card for card in cards if card.column == column] for column in BOARD}
        return Overview(columns, state, daemon_runs(factory.project), next(done, None) is None)


def read_card(factory: Factory, number: int) -> Card:
    with factory.session(number) as state:
        return state.card(number)


def read_blob(factory: Factory, name: str | None) -> str:
    return factory.store.blobs.text(name)


def latest_commit(factory: Factory, card: Card) -> str | None:
    """Return the commit of an open card's work, with what a person has added to its branch."""
    if card.attempt.work is None or card.column == "done":
        return None
    return card_branch.head_of(factory.git, card)


def card_diff(factory: Factory, card: Card, *options: str, head: str | None = None) -> bytes:
    """Return the card's change as a patch: up to `head`, or by default up to its latest commit."""
    if card.spec.to:
        from bandit_py.actions.agents.family import card_in_child

        return card_diff(*found, *options) if (found := card_in_child(factory, card)) else b""
    if card.delivery.commit:
        return commits.diff(factory.git, f"{card.delivery.commit}^", card.delivery.commit, *options)
    head = head or latest_commit(factory, card)
    if card.attempt.work is None or head is None:
        return b""
    work = card.attempt.work.at(head)
    if head != card.attempt.work.head:  # A person may have rebased the branch.
        work = card_branch.with_true_base(factory.git, card, work)
    return commits.diff(factory.git, work.base, head, *options)


def read_events(factory: Factory, follow: bool) -> Iterator[tuple[Event, bytes]]:
    log = Log(factory.project.events)
    for session in _sessions(factory) if follow else [factory.session()]:
        with session as state:
            unread = max(0, state.seq - log.position.seq)
        # Read without the lock, since a pager may hold us up; stop short of a line being written.
        yield from itertools.islice(log.read_tail(), unread)


def wait_for(
    factory: Factory,
    numbers: list[int],
    seconds: float | None,
    on_change: Callable[[list[int]], None] = lambda _: None,
) -> list[Card]:
    """Return once none of the cards can move without a person."""
    began, told = time.monotonic(), None
    for session in _sessions(factory, *numbers):
        with session as state:
            cards = [state.card(number) for number in numbers]
            active = [card.id for card in cards if card.is_active and not stuck_ahead(state, card)]
            if not active:
                break
            if not daemon_runs(factory.project):
                factory.store.warn("No daemon is running, so nothing moves until `factory start`.")
        if active != told:
            on_change(told := active)
        if seconds is not None and time.monotonic() - began > seconds:
            raise RefusedError(f"Still not finished after {seconds:g} seconds.")
    return cards


def replay(factory: Factory) -> int:
    """Fold the whole log again and rewrite the folders. Returns the number of events."""
    factory.require_human()
    with factory.store.locked():
        factory.store.rebuild()
        numbers = range(1, factory.store.state.card_count + 1)
    with factory.session(*numbers) as state:
        return state.seq


def _sessions(factory: Factory, *numbers: int) -> Iterator[AbstractContextManager[State]]:
    """One now, and one whenever the log grows. Later ones read no file that is being edited."""
    yield factory.session(*numbers)
    from bandit_py.store import file_watcher

    for _ in file_watcher.changes([factory.project.events], threading.Event(), FOLLOW_SECONDS):
        yield factory.store.locked()

"""Reads the board, and single cards."""

import itertools
import time
from dataclasses import dataclass

from bandit_py.actions.factory import Factory
from bandit_py.core.cards.card import BOARD_COLUMNS, Card, Column
from bandit_py.core.sources.describe import Outlook, outlooks
from bandit_py.core.state import State
from bandit_py.store.locks import daemon_runs


@dataclass(frozen=True)
class Overview:
    """The board's cards by column. `is_whole` is False if some done cards were left out."""

    columns: dict[Column, list[Card]]
    state: State
    daemon_runs: bool
    is_whole: bool
    sources: list[Outlook]


def overview(factory: Factory, latest_done: int | None = None) -> Overview:
    """Return the board. With `latest_done`, load only that many of the latest done cards."""
    with factory.session() as state:
        finished = (
            state.cards[n] for n in range(state.card_count, 0, -1) if n not in state.open_ids
        )
        done = (card for card in finished if card.column == "done")
        cards = [*state.open_cards(), *reversed(list(itertools.islice(done, latest_done)))]
        columns = {
            column: [card for card in cards if card.column == column] for column in BOARD_COLUMNS
        }
        is_running = daemon_runs(factory.project)
        sources = outlooks(state, time.time(), is_running)
        return Overview(columns, state, is_running, next(done, None) is None, sources)


def source_outlooks(factory: Factory) -> list[Outlook]:
    """Return what each source does next."""
    with factory.session() as state:
        return outlooks(state, time.time(), daemon_runs(factory.project))


def read_card(factory: Factory, number: int) -> Card:
    """Return the card, after recording any edits to its file. Raise if there is none."""
    with factory.session(number) as state:
        return state.card(number)


def read_blob(factory: Factory, name: str | None) -> str:
    """Return the text of a stored blob, such as a reply or a check's output."""
    return factory.store.blobs.text(name)

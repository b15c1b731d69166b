"""Keeps the folders that are written from the log: cards, journals and the goal."""

import time

from bandit_py.core import events as e
from bandit_py.core.cards.card import BOARD_COLUMNS, Card
from bandit_py.core.state import State
from bandit_py.store.blobs import Blobs
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.projections.board import Board


class Projections:
    """Tracks which of the folders that follow the log are out of date, and writes them."""

    def __init__(self, project: ProjectPaths, blobs: Blobs, board: Board) -> None:
        self._project = project
        self._blobs = blobs
        self._board = board
        self.behind: set[int] = set()  # The cards whose folders are to be written again.
        # A step that ends within this time never shows in status.md while it runs.
        self.lag_seconds = 0.0
        self._is_goal_behind = False

    def note(self, event: e.Event) -> None:
        """Mark the folders that the event makes out of date."""
        if isinstance(event, e.CardEvent) and not isinstance(event, e.TurnProgressed):
            self.behind.add(event.card)
        if isinstance(event, e.LedgerEvent):
            self._is_goal_behind = True

    def note_deleted(self, state: State) -> None:
        """Mark every card's folder as out of date if a column's folder has been deleted."""
        if not all((self._project.board / column).is_dir() for column in BOARD_COLUMNS):
            self.behind.update(range(1, state.card_count + 1))

    def write(self, state: State, kept: set[int]) -> None:
        """Write the folders that are out of date.

        A finished card leaves memory once it is written, unless it is in `kept`.
        """
        cards = state.cards
        due = {
            number
            for number in self.behind
            if not (number in cards and self._may_lag(cards[number]))
        }
        if due or not self._project.board.is_dir():
            self._board.make_columns()
        for number in sorted(due):
            self._board.write(cards[number])
            self._write_journals(cards[number])
            if number not in state.open_ids and number not in kept:
                del cards[number]
        self.behind -= due
        if self._is_goal_behind or (state.ledger.measures and not self._project.goal.is_dir()):
            from bandit_py.store.projections.ledger import write_ledger

            write_ledger(self._project, state.ledger)
            self._is_goal_behind = False

    def _write_journals(self, card: Card) -> None:
        """Write the card's pages in the serfs' journals, if any serf has taken a turn on it."""
        if any(isinstance(event, e.TurnEnded) for event in card.events):
            from bandit_py.store.projections.journals import write_journals

            write_journals(self._project, self._blobs, card)

    def _may_lag(self, card: Card) -> bool:
        """Tell whether the card's step began so lately that writing its folder can wait.

        The step's end has the folder written in any case, after a crash too.
        """
        is_fresh = card.step is not None and 0 <= time.time() - card.step.time < self.lag_seconds
        return is_fresh and self._board.folder(card).is_dir()

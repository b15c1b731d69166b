"""Keeps the folders that are written from the log: cards, journals and the goal."""

import time

from bandit_py.core import events as e
from bandit_py.core.cards.card import BOARD, Card
from bandit_py.core.state import State
from bandit_py.store.blobs import Blobs
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.projections.board import Board
from bandit_py.store.projections.journals import write_journals
from bandit_py.store.projections.ledger import write_ledger


class Projections:
    def __init__(self, project: ProjectPaths, blobs: Blobs, board: Board) -> None:
        self._project, self._blobs, self._board = project, blobs, board
        self.behind: set[int] = set()  # The cards whose folders are to be written again.
        # A step that ends within this time never shows in status.md while it runs.
        self.lag_seconds = 0.0
        self._is_goal_behind = False

    def note(self, event: e.Event) -> None:
        if isinstance(event, e.CardEvent) and not isinstance(event, e.TurnProgressed):
            self.behind.add(event.card)
        self._is_goal_behind |= isinstance(event, e.LedgerEvent)

    def note_deleted(self, state: State) -> None:
        if not all((self._project.board / column).is_dir() for column in BOARD):
            self.behind.update(range(1, state.card_count + 1))

    def write(self, state: State, kept: set[int]) -> None:
        """A finished card leaves memory once it is written, unless it is in `kept`."""
        cards = state.cards
        due = {n for n in self.behind if not (n in cards and self._may_lag(cards[n]))}
        if due or not self._project.board.is_dir():
            self._board.make_columns()
        for number in sorted(due):
            self._board.write(cards[number])
            write_journals(self._project, self._blobs, cards[number])
            if number not in state.open_ids and number not in kept:
                del cards[number]
        self.behind -= due
        if self._is_goal_behind or (state.ledger.measures and not self._project.goal.is_dir()):
            write_ledger(self._project, state.ledger)
            self._is_goal_behind = False

    def _may_lag(self, card: Card) -> bool:
        """The step's end has the folder written in any case, after a crash too."""
        is_fresh = card.step is not None and 0 <= time.time() - card.step.time < self.lag_seconds
        return is_fresh and self._board.folder(card).is_dir()

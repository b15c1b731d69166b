"""A disposable index of the log, so that a command's cost does not grow with the board.

It holds the small part of the state, and each card's lines: a card is folded when asked for.
"""

import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path

from bandit_py.core.card import Card, fold_card, new_card
from bandit_py.core.events import CardCreated, CardEvent
from bandit_py.core.state import Cards, State
from bandit_py.store.log import Position, parse_event

# Raise it whenever `State` or what `fold` puts there changes.
LAYOUT = 1
_SCHEMA = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = TRUNCATE;
    CREATE TABLE IF NOT EXISTS head (
        layout PRIMARY KEY, seq, offset, checksum, fingerprint, state);
    CREATE TABLE IF NOT EXISTS lines (card, seq, line, PRIMARY KEY (card, seq));
"""


@dataclass(frozen=True)
class Head:
    position: Position
    fingerprint: str
    state: str


class Snapshot:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = self._connect()

    def head(self) -> Head | None:
        query = "SELECT seq, offset, checksum, fingerprint, state FROM head WHERE layout = ?"
        row = self._database.execute(query, (LAYOUT,)).fetchone()
        return Head(Position(*row[:3]), *row[3:]) if row else None

    def load(self, head: Head | None) -> State:
        state = State.model_validate_json(head.state) if head else State()
        state.cards = _StoredCards(self, state)
        return state

    def save(self, head: Head | None, lines: Iterable[tuple[int, int, bytes]]) -> None:
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?, ?)", lines)
            self._database.execute("DELETE FROM head")
            if head:
                row = (LAYOUT, *astuple(head.position), head.fingerprint, head.state)
                self._database.execute("INSERT INTO head VALUES (?, ?, ?, ?, ?, ?)", row)

    def clear(self) -> None:
        with self._database:
            self._database.execute("DELETE FROM head")
            self._database.execute("DELETE FROM lines")

    def lines(self, card: int, last_seq: int) -> list[bytes]:
        query = "SELECT line FROM lines WHERE card = ? AND seq <= ? ORDER BY seq"
        return [line for (line,) in self._database.execute(query, (card, last_seq))]

    def close(self) -> None:
        self._database.close()

    def _connect(self) -> sqlite3.Connection:
        database = sqlite3.connect(self._path)
        try:
            database.executescript(_SCHEMA)
        except sqlite3.DatabaseError:
            self._path.unlink()
            database = sqlite3.connect(self._path)
            database.executescript(_SCHEMA)
        return database


class _StoredCards(Cards):
    def __init__(self, snapshot: Snapshot, state: State) -> None:
        self._snapshot, self._state = snapshot, state

    def __missing__(self, number: int) -> Card:
        created, *later = map(parse_event, self._snapshot.lines(number, self._state.seq))
        assert isinstance(created, CardCreated)
        card = self[number] = new_card(created)
        for event in later:
            assert isinstance(event, CardEvent)
            fold_card(card, event)
        return card

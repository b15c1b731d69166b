"""A disposable index of the log, so that a command's cost does not grow with the board.

It holds the small part of the state, and each card's lines: a card is folded when asked for.
A state that another version of the program folded is never loaded, but folded again.
"""

import itertools
import sqlite3
from collections.abc import Iterable
from dataclasses import astuple, dataclass, field
from pathlib import Path

from bandit_py.core.cards.card import Card
from bandit_py.core.cards.fold import fold_card, new_card
from bandit_py.core.events import CardCreated, CardEvent, Event
from bandit_py.core.record import STORED
from bandit_py.core.state import Cards, State
from bandit_py.store.log import Log, LogPosition, parse_event
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.program_version import program_version

_IN_MEMORY = -1  # No file has this inode, so the next look tries the disk again.
_SCHEMA = """
    PRAGMA synchronous = OFF;
    PRAGMA journal_mode = TRUNCATE;
    CREATE TABLE IF NOT EXISTS head (
        layout PRIMARY KEY, seq, offset, checksum, fingerprint, state);
    CREATE TABLE IF NOT EXISTS lines (card, seq, line, PRIMARY KEY (card, seq));
"""


@dataclass(frozen=True)
class SnapshotHead:
    """The saved state without its cards, and the place in the log that it was folded up to."""

    position: LogPosition
    fingerprint: str  # Of the log's files at that time.
    state: str  # As JSON.
    program: str = field(default_factory=program_version)  # Of the code that folded the state.


class Snapshot:
    """The SQLite file that holds the latest state and each card's lines of the log."""

    def __init__(self, project: ProjectPaths) -> None:
        self._path = project.private_dir / "snapshot.db"
        self.log_folder = project.events
        self._inode: int | None = None  # Of the file that is open.

    def head(self) -> SnapshotHead | None:
        """Open the file if need be, and return its head. A new or damaged file has none."""
        if self._inode is None or self._inode != self._inode_now():
            self._connect()
        query = "SELECT seq, offset, checksum, fingerprint, state, layout FROM head"
        try:
            if row := self._database.execute(query).fetchone():
                seq, offset, checksum, fingerprint, state, program = row
                return SnapshotHead(LogPosition(seq, offset, checksum), fingerprint, state, program)
        except sqlite3.DatabaseError:
            self.discard()
        return None

    def load(self, head: SnapshotHead | None) -> State:
        """Return the state in `head`, or an empty one. Its cards are folded when asked for."""
        state = State.model_validate_json(head.state, context=STORED) if head else State()
        state.cards = _StoredCards(self, state)
        return state

    def save(self, head: SnapshotHead | None, lines: Iterable[tuple[int, int, bytes]]) -> None:
        """Add the lines, each with its card and `seq`, and replace the head, in one step."""
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO lines VALUES (?, ?, ?)", lines)
            self._database.execute("DELETE FROM head")
            if head:
                row = (head.program, *astuple(head.position), head.fingerprint, head.state)
                self._database.execute("INSERT INTO head VALUES (?, ?, ?, ?, ?, ?)", row)

    def discard(self) -> None:
        """Delete the file, so that whoever takes the lock next reads the whole log again."""
        self._path.unlink(missing_ok=True)

    def clear(self) -> None:
        """Replace the file with an empty one."""
        self.close()
        self.discard()
        self._connect()

    def close(self) -> None:
        if self._inode is not None:
            self._inode = None
            self._database.close()

    def lines(self, card: int, last_seq: int) -> list[bytes]:
        """Return the log's lines about one card, in order, up to the event `last_seq`."""
        query = "SELECT line FROM lines WHERE card = ? AND seq <= ? ORDER BY seq"
        return [line for (line,) in self._database.execute(query, (card, last_seq))]

    def _connect(self) -> None:
        """Open the file, or replace it if it is damaged, or use memory if that fails too."""
        self.close()
        for _ in range(2):
            try:
                self._database = _open(self._path)
            except sqlite3.DatabaseError:
                self.discard()
            else:
                self._inode = self._inode_now()
                return
        # The disk is full. Commands must still work, above all the one that frees space.
        self._database = _open(":memory:")
        self._inode = _IN_MEMORY

    def _inode_now(self) -> int | None:
        """Return the inode of the file at the snapshot's path, or None if there is none."""
        return self._path.stat().st_ino if self._path.exists() else None


def _open(path: Path | str) -> sqlite3.Connection:
    """Connect to the database, and make its tables if they are missing."""
    database = sqlite3.connect(path)
    try:
        database.executescript(_SCHEMA)
    except sqlite3.DatabaseError:
        database.close()
        raise
    return database


class _StoredCards(Cards):
    """A state's cards by number, each folded from its lines when it is first asked for."""

    def __init__(self, snapshot: Snapshot, state: State) -> None:
        self._snapshot = snapshot
        self._state = state

    def __missing__(self, number: int) -> Card:
        """Fold the card from the snapshot's lines, or from the log if those are damaged."""
        try:
            created, *later = map(parse_event, self._snapshot.lines(number, self._state.seq))
        except (sqlite3.DatabaseError, ValueError):
            self._snapshot.discard()
            created, *later = self._from_log(number)
        assert isinstance(created, CardCreated)
        card = new_card(created)
        self[number] = card
        for event in later:
            assert isinstance(event, CardEvent)
            fold_card(card, event)
        return card

    def _from_log(self, number: int) -> list[Event]:
        """Return the card's events by reading the whole log, up to the state's last event."""
        read = itertools.islice(Log(self._snapshot.log_folder).read_tail(), self._state.seq)
        return [event for event, _ in read if isinstance(event, CardEvent) and event.card == number]

"""The log, its state and its projections, kept in step under one lock."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import ValidationError

from bandit_py.core import events as e
from bandit_py.core.errors import RefusedError
from bandit_py.core.fold import fold
from bandit_py.core.redaction import for_log
from bandit_py.core.secrets import Secrets
from bandit_py.core.state import State
from bandit_py.store import backup_links
from bandit_py.store.blobs import Blobs
from bandit_py.store.files import StillWrittenError, make_folder
from bandit_py.store.locks import log_lock, wake_daemon
from bandit_py.store.log import Log, LogPosition, parse_event
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.program_version import program_version
from bandit_py.store.projections.board import Board
from bandit_py.store.projections.writer import Projections
from bandit_py.store.snapshot import Snapshot, SnapshotHead

# A long replay saves this often, so that it never holds the whole log in memory.
BATCH_EVENTS = 5_000
MAX_SETTLE_WAITS = 5
CLEANING_PAUSES = (0, 0.05, 0.2, 0.5, 1, 2)


class Transaction:
    """The right to append to the log. It exists only while the log's lock is held."""

    def __init__(self, store: "Store") -> None:
        self.store = store
        self.is_open = True

    @property
    def state(self) -> State:
        """Return the state, with every event that was appended so far."""
        return self.store.state

    def append(self, *drafts: e.Event) -> None:
        """Write the events to the disk, and fold them into the state."""
        if not self.is_open:
            raise RuntimeError("This transaction has ended, and its lock is gone.")
        self.store._append(*drafts)


class Store:
    """A project's log and the state that is folded from it, with the snapshot and the folders.

    Read under `locked`, and append under `transaction`.
    """

    state: State

    def __init__(self, project: ProjectPaths, warn: Callable[[str], None]) -> None:
        self.project = project
        self.on_warning = warn
        self._held_warnings: list[str] | None = None  # A list while the lock is held.
        self._warned: set[str] = set()
        self.secrets = Secrets(os.environ)
        self.blobs = Blobs(project, self.secrets)
        self.board = Board(project, self.blobs)
        self.projections = Projections(project, self.blobs, self.board)
        self.log = Log(project.events, self._restore)
        self.on_event: Callable[[e.Event], None] = lambda event: None
        self.refusal: str | None = None  # Why this process may change nothing.
        self.children: dict[str, Store] = {}  # Child factories' stores that stay open, by path.
        self._snapshot = Snapshot(project)
        # False while events are being folded: Ctrl+C may leave `state` behind the log's position.
        self._is_state_current = False
        self._unsaved: list[tuple[int, int, bytes]] = []  # The card, `seq` and line of each.
        self._saved: tuple[int, str] = (0, "")  # The `seq` and fingerprint in the snapshot.
        self._announced_seq = 0

    @contextmanager
    def locked(self) -> Iterator[State]:
        """Hold the lock, and give the latest state to read."""
        with self.transaction() as transaction:
            yield transaction.state

    @contextmanager
    def transaction(
        self, read_files: Callable[[Transaction], None] = lambda _: None
    ) -> Iterator[Transaction]:
        """Take the lock and catch up with the log; on the way out, bring the folders up to date.

        `read_files` runs first. If it meets a file that is still being written, the lock is given
        up for a moment and it runs again, a few times at most.
        """
        for waits in range(MAX_SETTLE_WAITS + 1):
            with self._caught_up() as transaction:
                try:
                    read_files(transaction)
                    pause = 0.0
                except StillWrittenError as error:
                    pause = error.seconds
                if not pause or waits == MAX_SETTLE_WAITS:
                    yield transaction
                    return
            time.sleep(pause)

    @contextmanager
    def _holding_warnings(self) -> Iterator[None]:
        """Show warnings after the block, since printing may wait for a stopped terminal."""
        held: list[str] = []
        self._held_warnings = held
        try:
            yield
        finally:
            self._held_warnings = None
            for message in held:
                self.on_warning(message)

    @contextmanager
    def _caught_up(self) -> Iterator[Transaction]:
        """Hold the lock with the state up to date, and afterwards write what follows the log."""
        with self._holding_warnings(), log_lock(self.project, self._warn_of_wait):
            _retry_while_deleted(self._catch_up)
            seq = self.state.seq
            transaction = Transaction(self)
            try:
                yield transaction
            finally:
                transaction.is_open = False
                if self._is_state_current:
                    self._write_copies()
            if self.state.seq > seq and self.state.daemon:
                wake_daemon(self.project, self.state.daemon.pid)

    def _append(self, *drafts: e.Event) -> None:
        """Write the events to the disk and fold them into `state`. The lock must be held."""
        if not drafts:
            return
        if not isinstance(drafts[0], e.LogRepaired):
            self.require_human()
        now = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
        lines = [
            self._line(draft, seq, now) for seq, draft in enumerate(drafts, self.state.seq + 1)
        ]
        # Fold what a replay would read, and prove that it can be read before it is written.
        events = list(map(parse_event, lines))
        self._is_state_current = False
        _retry_while_deleted(lambda: self.log.append(lines))
        for event, line in zip(events, lines, strict=True):
            fold(self.state, event)
            self._note_folded(event, line)
        self._is_state_current = True

    def require_human(self) -> None:
        """Raise if this process may change nothing, as when an agent started it."""
        if self.refusal:
            raise RefusedError(self.refusal)

    def warn(self, message: str) -> None:
        """Show a warning once only, since a daemon meets the same unreadable file at every look."""
        if message in self._warned:
            return
        self._warned.add(message)
        if self._held_warnings is None:
            self.on_warning(message)
        else:
            self._held_warnings.append(message)

    def close(self) -> None:
        """Close the snapshot's database, and those of the children."""
        self._snapshot.close()
        for child in self.children.values():
            child.close()

    def rebuild(self) -> None:
        """Forget the snapshot and fold the whole log again. The lock must be held."""
        self._is_state_current = False
        self._start_over()
        self._read_tail()

    def _warn_of_wait(self, message: str) -> None:
        """Say, once and without delay, that this process is waiting for the lock."""
        if message not in self._warned:
            self._warned.add(message)
            self.on_warning(message)

    def _line(self, event: e.Event, seq: int, timestamp: str) -> bytes:
        """Return the event as a line of the log, with this `seq` and time, and with keys cut out.

        Pydantic's own JSON would refuse the lone surrogates that agents and reports can hold.
        """
        fields = for_log(event, self.secrets).model_dump(mode="json", exclude_none=True)
        fields.update(seq=seq, ts=timestamp)
        text = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="replace")

    def _catch_up(self) -> None:
        """Bring `state` up to the end of the log, from memory, the snapshot or the first line."""
        was_current = self._is_state_current
        self._is_state_current = False
        head = self._snapshot.head()
        if head and self._matches_log(head) and self._resume(head, was_current):
            self._saved = (head.position.seq, head.fingerprint)
        else:
            self._start_over()
        self.projections.note_deleted(self.state)
        self._read_tail()

    def _matches_log(self, head: SnapshotHead) -> bool:
        """Tell whether the log still begins with the lines that the snapshot was made from."""
        is_untouched = head.fingerprint == self.log.fingerprint()
        return is_untouched or self.log.continues_to(LogPosition(), head.position)

    def _resume(self, head: SnapshotHead, was_current: bool) -> bool:
        """Keep the state in memory if it fits the log, or else load the snapshot's.

        Return False if neither can be used. A process that is older than the installed program
        keeps its own state, and so never replays the log because the other one wrote the snapshot.
        """
        if was_current and self.log.continues_to(self.log.position, head.position):
            return True
        if head.program != program_version():
            return False
        try:
            self.state = self._snapshot.load(head)
        except ValidationError:
            return False
        self.log.position = replace(head.position)
        self._unsaved = []
        self.projections.behind.clear()
        return True

    def _restore(self) -> bool:
        """Bring a deleted log back from its backup links, and tell whether there was one."""
        is_restored = backup_links.restore(self.project)
        if is_restored:
            self.warn(
                f"The log was gone from {self.project.home}, so the board was brought back from "
                f"{self.project.private_dir}. To start afresh, delete both."
            )
        make_folder(self.project.events)
        return is_restored

    def _start_over(self) -> None:
        """Empty the snapshot and the state, so that the next read starts at the first line."""
        self._snapshot.clear()
        self.state = self._snapshot.load(None)
        self.log.position = LogPosition()
        self._unsaved = []
        self._saved = (0, "")
        self.projections.behind.clear()

    def _read_tail(self) -> None:
        """Fold the events that `state` lacks, and log the repair if the last line was torn."""
        projected_seq = self._saved[0]
        for event, line in self.log.read_tail():
            if isinstance(event, e.CardEvent):
                self._require_card(event)
            try:
                fold(self.state, event)
            except (LookupError, ValueError, TypeError, AttributeError, AssertionError) as error:
                cause = f"{event.type} does not fit the events before it ({error!r})"
                raise self.log.damage(cause) from None
            self._note_folded(event, line, is_projected=event.seq <= projected_seq)
            if self._unsaved and len(self._unsaved) % BATCH_EVENTS == 0:
                with suppress(sqlite3.OperationalError):  # On a full disk they stay in memory.
                    self._save(is_projected=False)
        self._is_state_current = True
        if torn := self.log.set_aside:
            self.log.set_aside = None
            self._append(e.LogRepaired(file=self.project.relative_name(torn)))
            self.warn(f"The log's last line was torn. It was set aside in {torn}.")

    def _require_card(self, event: e.CardEvent) -> None:
        """Raise unless the event is about an existing card, or creates the next one."""
        count = self.state.card_count
        if isinstance(event, e.CardCreated):
            is_valid = event.card == count + 1
        else:
            is_valid = 1 <= event.card <= count
        if not is_valid:
            raise self.log.damage(f"card is {event.card}, and {count} came before this line")

    def _note_folded(self, event: e.Event, line: bytes, is_projected: bool = False) -> None:
        """Queue a folded event for the snapshot and the folders, and pass it to `on_event` once."""
        if isinstance(event, e.CardEvent):
            self._unsaved.append((event.card, event.seq, line))
        if not is_projected:
            self.projections.note(event)
        if event.seq > self._announced_seq:
            self._announced_seq = event.seq
            self.on_event(event)

    def _write_copies(self) -> None:
        """Update the backup links, the folders and the snapshot from the state.

        The events are safe by now, so a failure here must not look like the command's.
        """
        try:
            if self._saved != (self.state.seq, self.log.fingerprint()):
                backup_links.mirror(self.project, self.log.files())
            self.projections.write(self.state, {number for number, _, _ in self._unsaved})
            self._save()
        except FileNotFoundError:
            pass  # Someone is deleting folders, and the next look writes them again.
        except OSError as error:
            self.warn(f"The log is whole, but the folders are behind it for now: {error}.")
        except sqlite3.DatabaseError:
            self._snapshot.discard()

    def _save(self, is_projected: bool = True) -> None:
        """Save the new lines in the snapshot, and drop the finished cards from memory.

        The state is saved only if the folders are written (`is_projected`), so that a crash between
        the two is made good.
        """
        fingerprint = self.log.fingerprint()
        if self._saved != (self.state.seq, fingerprint):
            head = SnapshotHead(
                replace(self.log.position), fingerprint, self.state.model_dump_json()
            )
            self._snapshot.save(head if is_projected else None, self._unsaved)
            if is_projected:
                self._saved = (self.state.seq, fingerprint)
        self._unsaved = []
        for number in self.state.cards.keys() - self.state.open_ids:
            del self.state.cards[number]


def _retry_while_deleted(action: Callable[[], None]) -> None:
    """Run `action`, and again after a pause if a file is missing, a few times at most.

    `git clean` takes no lock, and may delete again what was just restored.
    """
    for seconds in CLEANING_PAUSES:
        with suppress(FileNotFoundError):
            return action()
        time.sleep(seconds)
    return action()

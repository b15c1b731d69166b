"""Reads the log backwards, and gives the state as it stood at any event."""

import itertools
import mmap
from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace

from bandit_py.core.events import ErrandEnded, Event
from bandit_py.core.fold import fold
from bandit_py.core.state import State
from bandit_py.store.log import Log, LogPosition, parse_event
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.snapshot import Snapshot, SnapshotHead

CHECKPOINT_EVENTS = 200


class PastState:
    """Rebuilds the state as it was at an earlier event.

    It reads the log once and keeps checkpoints, so that later calls fold only from the nearest.
    """

    def __init__(self, project: ProjectPaths) -> None:
        self._snapshot = Snapshot(project)
        self.log = Log(project.events)
        self._snapshot.head()  # Opens it.
        self._checkpoints = [SnapshotHead(LogPosition(), "", State().model_dump_json())]

    def state_at(self, seq: int) -> State:
        """Return the state just after event `seq`, and leave `self.log` positioned there.

        `seq` must be one that a Store has saved, so no lock is needed.
        """
        head = self._checkpoints[min(seq // CHECKPOINT_EVENTS, len(self._checkpoints) - 1)]
        state = self._snapshot.load(head)
        self.log.position = replace(head.position)
        for event, _ in itertools.islice(self.log.read_tail(), seq - state.seq):
            fold(state, event)
            if state.seq == CHECKPOINT_EVENTS * len(self._checkpoints):
                position = replace(self.log.position)
                self._checkpoints.append(SnapshotHead(position, "", state.model_dump_json()))
                for number in state.cards.keys() - state.open_ids:
                    del state.cards[number]
        return state


def latest_events(log: Log, most: int) -> list[Event]:
    """Return up to `most` events just before the log's position, oldest first."""
    return [parse_event(line) for line in itertools.islice(_lines_backwards(log), most)][::-1]


def events_since(log: Log, since: float) -> Iterator[Event]:
    """Yield the events from the time `since` on, newest first. Earlier lines are not read."""
    events = map(parse_event, _lines_backwards(log))
    return itertools.takewhile(lambda event: event.time >= since, events)


def ended_errands(log: Log) -> Iterator[ErrandEnded]:
    """Yield the end of each errand (an agent call outside a card's steps), newest first.

    They are read from the log, since neither a card nor the state keeps them.
    """
    events = (parse_event(line) for line in _lines_backwards(log) if b"errand.ended" in line)
    return (event for event in events if isinstance(event, ErrandEnded))


def _lines_backwards(log: Log) -> Iterator[bytes]:
    """Yield the log's lines that are not blank, from its position back to its start."""
    files = []
    bytes_left = log.position.offset
    for path in log.files():
        end = min(bytes_left, path.stat().st_size)
        if end:
            files.append((path, end))
        bytes_left -= end
    for path, end in reversed(files):
        with path.open("rb") as file, mmap.mmap(file.fileno(), end, prot=mmap.PROT_READ) as lines:
            while end > 0:
                start = lines.rfind(b"\n", 0, end - 1) + 1
                if line := lines[start:end].removeprefix(BOM_UTF8).strip():
                    yield line
                end = start

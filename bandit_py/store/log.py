"""The append-only log. Call everything here under the log lock."""

import codecs
import errno
import os
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import orjson
from pydantic import ValidationError

from bandit_py.core.errors import FactoryError
from bandit_py.core.events import EVENT_TYPES, FORMAT_VERSION, Event
from bandit_py.core.events.upgrade import upgrade
from bandit_py.core.record import STORED
from bandit_py.store.files import sync, sync_folder, write_file

FIRST_FILE = "000001.jsonl"
CHUNK_BYTES = 1 << 20


class DamagedLogError(FactoryError):
    """A line of the log cannot be read, or does not fit the lines before it."""


@dataclass
class LogPosition:
    """How much has been read of the log's files, laid end to end."""

    seq: int = 0
    offset: int = 0
    checksum: int = 0

    def advance(self, content: bytes) -> None:
        """Move past `content`, and add it to the checksum."""
        self.offset += len(content)
        self.checksum = zlib.crc32(content, self.checksum)


class Log:
    """Reads and appends the events in a folder's `.jsonl` files, and remembers how far it has read.

    `restore` is called if the files are gone, and tells whether it had a log to bring back.
    """

    def __init__(self, folder: Path, restore: Callable[[], bool] = lambda: False) -> None:
        self.folder = folder
        self._restore = restore
        self.position = LogPosition()
        self.set_aside: Path | None = None  # The file that a torn line was just moved to.
        self._reading = (folder, 0)  # The file and offset of the latest line read.

    def files(self) -> list[Path]:
        """Return the log's files in order, restored from their backups if they are gone."""
        files = self._list()
        if files or not self._restore():
            return files
        if files := self._list():
            return files
        raise FileNotFoundError(errno.ENOENT, "The log is being deleted", str(self.folder))

    def fingerprint(self) -> str:
        """Return a string that changes with any write to the log, without reading the log."""
        stats = (path.stat() for path in self.files())
        return " ".join(f"{s.st_ino}:{s.st_size}:{s.st_mtime_ns}:{s.st_ctime_ns}" for s in stats)

    def continues_to(self, start: LogPosition, end: LogPosition) -> bool:
        """Tell whether reading the log on from `start` arrives at `end`, checksum included."""
        if start.offset >= end.offset:
            return (start.offset, start.checksum) == (end.offset, end.checksum)
        seen = replace(start)
        skip = start.offset
        for path in self.files():
            with path.open("rb") as file:
                file.seek(skip)
                skip = max(0, skip - os.fstat(file.fileno()).st_size)
                while chunk := file.read(max(0, min(CHUNK_BYTES, end.offset - seen.offset))):
                    seen.advance(chunk)
        return (seen.offset, seen.checksum) == (end.offset, end.checksum)

    def read_tail(self) -> Iterator[tuple[Event, bytes]]:
        """Yield the events past `position`, each with its line. A torn last line is set aside."""
        files = self.files()
        start = 0
        for path in files:
            size = path.stat().st_size
            if self.position.offset < start + size:
                yield from self._read_file(path, self.position.offset - start, path == files[-1])
            start += size

    def append(self, lines: list[bytes]) -> None:
        """Write the lines to the end of the log and wait for the disk, or write none and raise."""
        content = b"".join(line + b"\n" for line in lines)
        files = self.files()
        path = files[-1] if files else self.folder / FIRST_FILE
        if sum(file.stat().st_size for file in files) != self.position.offset:
            raise FileNotFoundError(errno.ENOENT, "The log changed while in use", str(path))
        # Never make a new file in place of one that `git clean` took a moment ago.
        with path.open("r+b" if files else "ab") as file:
            size = file.seek(0, os.SEEK_END)
            try:
                written = 0
                while written < len(content):
                    written += os.write(file.fileno(), content[written:])
                sync(file.fileno())
            except OSError:
                os.ftruncate(file.fileno(), size)
                raise
        if not files:
            sync_folder(self.folder)
        self.position.advance(content)
        self.position.seq += len(lines)

    def damage(self, cause: str, advice: str = "Mend or restore that line") -> DamagedLogError:
        """Return an error that gives the file and number of the latest line read, and the cause."""
        path, offset = self._reading
        with path.open("rb") as file:
            number = file.read(offset).count(b"\n") + 1
        return DamagedLogError(
            f"Cannot read the log at {path}:{number} (line {number}): {cause}. {advice}. "
            "Nothing was changed."
        )

    def _list(self) -> list[Path]:
        """Return the `.jsonl` files that the folder holds now, in order."""
        try:
            return sorted(path for path in self.folder.iterdir() if path.name.endswith(".jsonl"))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def _read_file(self, path: Path, offset: int, is_last: bool) -> Iterator[tuple[Event, bytes]]:
        """Yield one file's events from `offset` on, each with its line, and advance `position`.

        In the last file, a last line that is not JSON is set aside, and a missing final newline is
        added.
        """
        with path.open("rb") as file:
            file.seek(offset)
            for line in file:
                text = line.removeprefix(codecs.BOM_UTF8).strip()
                if text and is_last and not file.peek(1) and not _is_json(text):
                    return self._set_aside(path, offset, line)
                self._reading = (path, offset)
                event = self._parse(text) if text else None
                if is_last and not line.endswith(b"\n"):
                    with path.open("ab") as end:
                        end.write(b"\n")
                    line += file.read(1)
                offset += len(line)
                self.position.advance(line)
                if event:
                    self.position.seq = event.seq
                    yield event, text

    def _parse(self, text: bytes) -> Event:
        """Return the line's event, or raise `DamagedLogError` if it is bad or out of sequence."""
        try:
            event = parse_event(text)
            datetime.fromisoformat(event.ts).timestamp()
        except _NewerFormatError as error:
            raise self.damage(str(error), "Upgrade factory") from None
        except ValueError as error:
            raise self.damage(str(error)) from None
        if event.seq != self.position.seq + 1:
            raise self.damage(f"seq is {event.seq}, where {self.position.seq + 1} should be")
        return event

    def _set_aside(self, path: Path, offset: int, line: bytes) -> None:
        """Move a half-written last line, which starts at `offset`, to a `.torn` file."""
        self.set_aside = path.with_name(f"{path.stem}.{offset}-{zlib.crc32(line):08x}.torn")
        write_file(self.set_aside, line, durable=True)
        os.truncate(path, offset)


class _NewerFormatError(ValueError):
    """The line has a format version that this release does not know."""


def parse_event(line: bytes) -> Event:
    """Return the event in a line that any release wrote, or raise `ValueError` with the cause."""
    data = orjson.loads(line)
    match data:
        case {"v": int(version)} if version > FORMAT_VERSION:
            raise _NewerFormatError(
                f"it has format version {version}, which is newer than this factory's "
                f"{FORMAT_VERSION}"
            )
        case {"v": int(), "ts": str(), "type": str(name)} if name in EVENT_TYPES:
            upgrade(name, data)
            try:
                return EVENT_TYPES[name].model_validate(data, context=STORED)
            except ValidationError as error:
                first = error.errors()[0]
                raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        case {"v": int(), "ts": str(), "type": str(name)}:
            raise ValueError(f"unknown event type '{name}' (a newer factory may have written it)")
    raise ValueError("it is not an event")


def _is_json(text: bytes) -> bool:
    """Tell whether the text is whole, valid JSON."""
    try:
        orjson.loads(text)
    except ValueError:
        return False
    return True

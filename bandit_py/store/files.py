"""Whole-file reads and writes that a crash cannot leave half done."""

import errno
import fcntl
import os
import stat
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.store.bounded_reads import open_at_once, read_stream

# A file this fresh may still be half written.
SETTLE_SECONDS = 0.2
CHUNK_BYTES = 8192  # Naming it spares a system call for each file.


class StillWrittenError(OSError):
    """A file changed a moment ago, and may be half written for `seconds` more."""

    def __init__(self, path: Path, seconds: float) -> None:
        super().__init__(f"{path} is still being written.")
        self.seconds = seconds


def write_file(
    path: Path, content: bytes, *, durable: bool = False, within: Path | None = None
) -> None:
    """Replace the file in one step, by writing a draft and renaming it, and make its folders.

    `durable` waits for the disk. `within` is a folder that a person may be moving, so it is never
    made again.
    """
    make_folder(path.parent, within)
    draft = path.parent / f".draft-{os.getpid()}-{threading.get_ident()}"
    try:
        with draft.open("wb") as file:
            file.write(content)
            if durable:
                file.flush()
                sync(file.fileno())
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise


def make_folder(folder: Path, within: Path | None = None) -> None:
    """Make the folder and its parents, but never `within` or a repository that is gone."""
    if folder.is_dir():
        return
    if folder.name == ".git" or folder == within:
        raise FileNotFoundError(errno.ENOENT, "The folder is gone", str(folder))
    if folder.name != ".bandit":
        make_folder(folder.parent, within)
    folder.mkdir(exist_ok=True)


def update_file(path: Path, content: bytes, within: Path | None = None) -> None:
    """Write the file as `write_file` does, unless it has this content already."""
    if read_file(path) != content:
        write_file(path, content, within=within)


def read_file(path: Path | str, limit_bytes: int | None = None) -> bytes | None:
    """Return a file's or a pipe's content, or None if it is missing. Refuse one over the limit."""
    try:
        with open(path, "rb", buffering=CHUNK_BYTES, opener=open_at_once) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                return read_stream(file.fileno(), str(path), limit_bytes)
            content = file.read(-1 if limit_bytes is None else limit_bytes + 1)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    if limit_bytes is not None and len(content) > limit_bytes:
        raise FactoryError(f"{path} is over the limit of {limit_bytes:,} bytes. Shorten it.")
    return content


def require_settled(path: Path) -> None:
    """Raise if the file is fresh, so that the caller can wait for it without the log's lock."""
    age = time.time() - path.stat().st_mtime
    if 0 <= age < SETTLE_SECONDS:
        raise StillWrittenError(path, SETTLE_SECONDS - age)


def decode(content: bytes, source: str) -> str:
    """Return the content of the file named `source` as text, or refuse it if it is not UTF-8."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise FactoryError(
            f"{source} is not UTF-8 (byte {error.start}). Save it as UTF-8."
        ) from None


def sync(descriptor: int) -> None:
    """Wait until what was written to the open file would survive a power cut."""
    os.fsync(descriptor)
    if sys.platform == "darwin":  # There, `fsync` leaves the data in the drive's own cache.
        with suppress(OSError):  # A network share does not offer this.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_folder(folder: Path) -> None:
    """Wait until the folder's list of names is on the disk, so that a new file survives a crash."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        sync(descriptor)
    finally:
        os.close(descriptor)

"""File operations for folders in which an agent may have left anything."""

import filecmp
import os
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path

Layout = Mapping[str, "Layout | bytes"]
"""A folder's contents by name: bytes for a file, and another layout for a folder."""

MAX_CONTENT_BYTES = 1_000_000


def write_atomically(path: Path, text: str) -> None:
    """Write a file through a rename, so that no reader sees half of it."""
    draft = path.with_suffix(".new")
    draft.write_text(text)
    draft.replace(path)


def remove(path: Path) -> None:
    """Delete a file, link or folder if it exists, even a folder without permissions."""
    if path.is_symlink() or not path.is_dir():
        path.unlink(missing_ok=True)
        return
    shutil.rmtree(path, ignore_errors=True)
    if path.exists():
        path.chmod(stat.S_IRWXU)
        for child in path.iterdir():
            remove(child)
        path.rmdir()


def is_direct(top: Path, name: str) -> bool:
    """Tell whether the path `name` under `top` passes through no symbolic link to a folder."""
    return not any((top / parent).is_symlink() for parent in Path(name).parents)


def is_file(path: Path) -> bool:
    """Tell whether `path` is a file. A name that is too long or out of reach raises no error."""
    return os.path.isfile(path)  # noqa: PTH113


def place(source: Path, top: Path, name: str) -> None:
    """Copy the file or link `source` to `top/name`, or delete that if `source` is missing.

    Nothing happens if `name` passes through a symbolic link, which may lead anywhere.
    """
    if is_direct(top, name):
        remove(top / name)
        if os.path.lexists(source):
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, top / name, follow_symlinks=False)


def lay_out(path: str, wanted: Layout | bytes) -> None:
    """Make `path` hold exactly `wanted`, which is a file's bytes or a folder's contents.

    What is already right is left alone, since creating files is slow.
    """
    is_right = _is_as_wanted(path, wanted)
    if not is_right and os.path.lexists(path):
        remove(Path(path))
    if isinstance(wanted, bytes):
        if not is_right:
            Path(path).write_bytes(wanted)
        return
    if not is_right:
        Path(path).mkdir()
    for unwanted in set(os.listdir(path)) - wanted.keys():  # noqa: PTH208
        remove(Path(path, unwanted))
    for name, part in wanted.items():
        lay_out(f"{path}/{name}", part)


def _is_as_wanted(path: str, wanted: Layout | bytes) -> bool:
    """Tell whether `path` is already the wanted file, or a usable folder if one is wanted."""
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return False
    if not isinstance(wanted, bytes):
        return stat.S_ISDIR(found.st_mode) and found.st_mode & stat.S_IRWXU == stat.S_IRWXU
    is_own = stat.S_ISREG(found.st_mode) and found.st_mode & 0o600 == 0o600 and found.st_nlink == 1
    return is_own and found.st_size == len(wanted) and Path(path).read_bytes() == wanted


def content(path: Path, limit: int = MAX_CONTENT_BYTES) -> bytes | Path | None:
    """Return a link's target or a file's first `limit` bytes, or None if `path` is neither."""
    if path.is_symlink():
        return path.readlink()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file.read(limit)


def is_same(one: Path, other: Path) -> bool:
    """Tell whether two files or links hold the same. Two that are missing count as the same."""
    start = content(one)
    if start != content(other):
        return False
    is_long = isinstance(start, bytes) and len(start) == MAX_CONTENT_BYTES
    return not is_long or filecmp.cmp(one, other, shallow=False)


def make_readable(path: Path) -> None:
    """Give the owner access to everything under `path`, and delete pipes and sockets there."""
    mode = path.lstat().st_mode
    if stat.S_ISDIR(mode):
        path.chmod(mode | stat.S_IRWXU)
        for child in path.iterdir():
            make_readable(child)
    elif stat.S_ISREG(mode):
        if not mode & stat.S_IRUSR:
            path.chmod(mode | stat.S_IRUSR)
    elif not stat.S_ISLNK(mode):
        path.unlink()

"""File operations for folders in which an agent may have left anything."""

import filecmp
import os
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path

Layout = Mapping[str, "Layout | bytes"]
MAX_CONTENT_BYTES = 1_000_000


def remove(path: Path) -> None:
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
    """Whether `name` is reached from `top` through no symbolic link."""
    return not any((top / parent).is_symlink() for parent in Path(name).parents)


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, it says no to a name that is too long or out of reach."""
    return os.path.isfile(path)  # noqa: PTH113


def place(source: Path, top: Path, name: str) -> None:
    """Make `name` under `top` what `source` is: a file, a link or nothing."""
    if is_direct(top, name):
        remove(top / name)
        if os.path.lexists(source):
            (top / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source, top / name, follow_symlinks=False)


def lay_out(path: str, wanted: Layout | bytes) -> None:
    """Make `path` exactly that file or folder. What is right stays, since new files are dear."""
    is_right = _may_stay(path, wanted)
    if not is_right and os.path.lexists(path):
        remove(Path(path))
    if isinstance(wanted, bytes):
        if not is_right:
            Path(path).write_bytes(wanted)
        return
    if not is_right:
        Path(path).mkdir()
    for stray in set(os.listdir(path)) - wanted.keys():  # noqa: PTH208
        remove(Path(path, stray))
    for name, part in wanted.items():
        lay_out(f"{path}/{name}", part)


def _may_stay(path: str, wanted: Layout | bytes) -> bool:
    try:
        found = os.lstat(path)
    except FileNotFoundError:
        return False
    if not isinstance(wanted, bytes):
        return stat.S_ISDIR(found.st_mode) and found.st_mode & stat.S_IRWXU == stat.S_IRWXU
    is_own = stat.S_ISREG(found.st_mode) and found.st_mode & 0o600 == 0o600 and found.st_nlink == 1
    return is_own and found.st_size == len(wanted) and Path(path).read_bytes() == wanted


def content(path: Path, limit: int = MAX_CONTENT_BYTES) -> bytes | Path | None:
    """Read where a link points, or the start of a file."""
    if path.is_symlink():
        return path.readlink()
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file.read(limit)


def is_same(one: Path, other: Path) -> bool:
    """Compare two files or links of any size. Two that are missing are the same."""
    start = content(one)
    if start != content(other):
        return False
    is_long = isinstance(start, bytes) and len(start) == MAX_CONTENT_BYTES
    return not is_long or filecmp.cmp(one, other, shallow=False)


def make_readable(path: Path) -> None:
    """Give the owner access to all under `path`, and drop the pipes and sockets."""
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

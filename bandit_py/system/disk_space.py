"""Tells whether a disk is full, so that what failed for lack of room is blamed on nobody."""

import errno
import os
from pathlib import Path

MIN_FREE_BYTES = 256_000
MIN_FREE_FILES = 16
# A program that met a full disk often deletes what it was writing, and so frees some room.
LOW_FREE_BYTES = 500_000_000
_NO_SPACE_MESSAGE = os.strerror(errno.ENOSPC)


def is_full(path: Path, output: str = "") -> bool:
    """Tell whether the disk of `path` is full, or is nearly full and `output` says it was."""
    nearest = next(place for place in (path, *path.parents) if place.exists())
    disk = os.statvfs(nearest)
    least = LOW_FREE_BYTES if _NO_SPACE_MESSAGE.lower() in output.lower() else MIN_FREE_BYTES
    # Some file systems state no size, or no number of files.
    lacks_bytes = disk.f_blocks > 0 and disk.f_bavail * disk.f_frsize < least
    lacks_files = disk.f_files > 0 and disk.f_favail < MIN_FREE_FILES
    return lacks_bytes or lacks_files


def require_room(path: Path, output: str = "") -> None:
    """Raise OSError (ENOSPC) if `is_full` says that the disk of `path` is full."""
    if is_full(path, output):
        raise OSError(errno.ENOSPC, _NO_SPACE_MESSAGE, str(path))

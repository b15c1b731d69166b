"""Identifies the code that folds the log, so that no other code's snapshot is taken for its own."""

import os
import zlib
from functools import cache
from pathlib import Path

import bandit_py.core

# Events, their upgrades, the state and every fold are in `core`, which imports no other folder.
CORE_FOLDER = Path(bandit_py.core.__file__).parent


@cache
def program_version(folder: Path = CORE_FOLDER) -> str:
    """Return a checksum of the Python files under `folder`, as this process first saw them.

    It goes by content, so that two installations of one release share a snapshot.
    """
    return f"{_checksum(str(folder), 0):08x}"


def _checksum(folder: str, checksum: int) -> int:
    """Continue `checksum` over a folder's source. Every command runs this, so it avoids `Path`."""
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if entry.name.endswith(".py") and entry.is_file():
            with open(entry.path, "rb", buffering=0) as file:  # noqa: PTH123
                checksum = zlib.crc32(file.read(), checksum)
        elif entry.name != "__pycache__" and entry.is_dir():
            checksum = _checksum(entry.path, checksum)
    return checksum

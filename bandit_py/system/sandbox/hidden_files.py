"""Keeps a hidden file hidden when its owner replaces it while a command runs.

Linux drops a mount when the file under it is deleted or renamed over, which is how most programs
save. So the file's folder is rebuilt in memory, where the owner's changes cannot reach the mount.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from bandit_py.system.sandbox.checkout_view import Mount

# Bubblewrap takes 9,000 arguments, and each mount slows its start.
MAX_ENTRIES = 500


def rebuild_folders(folders: Iterable[Path], mounts: Sequence[Mount]) -> dict[Path, list[Mount]]:
    """Return, for each of the `folders`, the mounts that rebuild it from its present entries.

    A folder is passed over if `mounts` empty it or make it writable, or if it is too large.
    """
    options = dict(mounts)
    rebuilt = {}
    room = MAX_ENTRIES
    for folder in sorted(set(folders) - {Path("/")}):
        above = (options[path][0] for path in (folder, *folder.parents) if path in options)
        if not next(above, "--ro-bind").startswith("--ro-bind"):
            continue
        with suppress(OSError):
            entries = [path for path in folder.iterdir() if path not in options]
            if len(entries) <= room:
                rebuilt[folder] = [(folder, ("--tmpfs",)), *_show(entries)]
                room -= len(entries)
    return rebuilt


def _show(entries: Collection[Path]) -> list[Mount]:
    """Return read-only mounts for these paths, less any that is gone or cannot be reached."""
    mounts: list[Mount] = []
    for path in entries:
        with suppress(OSError):
            if path.is_symlink():
                mounts.append((path, ("--symlink", str(path.readlink()))))
            elif os.access(path, os.F_OK):
                mounts.append((path, ("--ro-bind-try", str(path))))
    return mounts

"""Keeps the workspaces and package caches in the factory's cache folder within their bounds."""

import os
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bandit_py.system import disk

MAX_UNUSED_SECONDS = 30 * 24 * 3600
MAX_PACKAGE_BYTES = 5 * 1024**3
# Present while a workspace holds edits that are not on a branch yet.
LEASE_FILE = "lease.json"
_DISCARDED = ".discarded."


def note_use(cache: Path, key: str) -> None:
    """Record that the project with this key uses its folders, so that they stay."""
    for folder in _project_folders(cache, key):
        with suppress(OSError):
            os.utime(folder)


def remove_unused(cache: Path) -> None:
    """Remove the folders of each project that has not used them for long, or is gone."""
    keys = {folder.name for part in _project_folders(cache, "") for folder in part.glob("*")}
    for key in keys:
        workspaces, packages = _project_folders(cache, key)
        with suppress(OSError):
            # A workspace counts too, since an older factory does not record its use.
            folders = [workspaces, packages, *workspaces.glob("*")]
            used_at = max((path.stat().st_mtime for path in folders if path.exists()), default=0)
            if time.time() - used_at > MAX_UNUSED_SECONDS:
                discard(cache, [packages, *workspaces.glob("*")])
                workspaces.rmdir()
    for leftover in cache.glob(f"{_DISCARDED}*"):
        with suppress(OSError):
            disk.remove(leftover)


def is_too_large(folder: Path) -> bool:
    """Tell whether the files under `folder` exceed the size limit of a package cache."""
    total = 0
    for parent, _, files in os.walk(folder):
        for name in files:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
            if total > MAX_PACKAGE_BYTES:
                return True
    return False


def discard(cache: Path, folders: Iterable[Path]) -> None:
    """Remove each folder that holds no unsaved edits. It is moved first, so no half is left."""
    for folder in folders:
        if not (folder / LEASE_FILE).exists():
            with suppress(OSError):
                disk.remove(folder.rename(cache / f"{_DISCARDED}{secrets.token_hex(8)}"))


def _project_folders(cache: Path, key: str) -> tuple[Path, Path]:
    """Return the workspaces folder and the packages folder of the project with this key."""
    return cache / "workspaces" / key, cache / "packages" / key

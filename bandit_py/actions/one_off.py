"""Workspaces for a command that runs checks by itself, apart from a daemon's."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor

from bandit_py.actions.interrupts import interruptible
from bandit_py.system import disk, reaper
from bandit_py.system.git import Git
from bandit_py.system.pool import Pool, workspaces_folder
from bandit_py.system.process import Leash, new_leash

PREFIX = "once-"
# A folder this young may not have been locked yet.
FRESH_SECONDS = 60


@contextmanager
def one_off_pool(git: Git) -> Iterator[tuple[Pool, Leash]]:
    """Its folder and its processes go when the block ends, or after `kill -9` with the next one."""
    leash = new_leash()
    folder = workspaces_folder(git.root).with_name(PREFIX + leash.token)
    for other in folder.parent.glob(f"{PREFIX}*"):
        with suppress(OSError), _locked(other):
            if other.stat().st_mtime < time.time() - FRESH_SECONDS:
                _discard(other)
    with interruptible(clean_up=lambda: _discard(folder)):
        folder.mkdir(parents=True)
        with _locked(folder, wait=True):
            yield Pool(git, folder), leash


def _discard(folder: Path) -> None:
    reaper.reap(folder.name.removeprefix(PREFIX))
    disk.remove(folder)


@contextmanager
def _locked(folder: Path, wait: bool = False) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not lock_descriptor(descriptor, blocking=wait):
            raise BlockingIOError(f"{folder} is in use.")
        yield
    finally:
        os.close(descriptor)

"""Workspaces for a command that runs checks by itself, apart from a daemon's."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import lock_descriptor

from bandit_py.actions.interrupts import interruptible
from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.process import reaper
from bandit_py.system.process.runner import CancelToken, new_cancel_token
from bandit_py.system.workspace.pool import WorkspacePool, workspaces_folder

PREFIX = "once-"
# A folder this young may not have been locked yet.
FRESH_SECONDS = 60


@contextmanager
def temporary_pool(git: Git) -> Iterator[tuple[WorkspacePool, CancelToken]]:
    """Give a throwaway pool of workspaces, and a cancel token for the processes run in it.

    Its folder and processes are removed when the block ends, or after `kill -9` by the next call.
    """
    cancel_token = new_cancel_token()
    folder = workspaces_folder(git.root).with_name(PREFIX + cancel_token.id)
    for other in folder.parent.glob(f"{PREFIX}*"):
        with suppress(OSError), _locked(other):
            if other.stat().st_mtime < time.time() - FRESH_SECONDS:
                _discard(other)
    with interruptible(clean_up=lambda: _discard(folder)):
        folder.mkdir(parents=True)
        with _locked(folder, wait=True):
            yield WorkspacePool(git, folder), cancel_token


def _discard(folder: Path) -> None:
    """Kill the processes of a temporary pool, and delete its folder."""
    reaper.reap(folder.name.removeprefix(PREFIX))
    disk.remove(folder)


@contextmanager
def _locked(folder: Path, wait: bool = False) -> Iterator[None]:
    """Hold a lock on `folder`. Unless `wait` is set, raise BlockingIOError if it is in use."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        if not lock_descriptor(descriptor, blocking=wait):
            raise BlockingIOError(f"{folder} is in use.")
        yield
    finally:
        os.close(descriptor)

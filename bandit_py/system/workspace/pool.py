"""Lends out a project's workspaces. Reuse is a dozen times quicker than a fresh checkout."""

import hashlib
import itertools
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import platformdirs

from bandit_py.system.git.repository import Git
from bandit_py.system.workspace import pruning
from bandit_py.system.workspace.workspace import Workspace

# The kinds never mix: a gate must get a workspace that no agent has touched.
Kind = Literal["work", "read", "gate", "hidden"]
PRUNE_SECONDS = 3600


def cache_folder() -> Path:
    """Return the factory's folder in the user's cache, which all projects share."""
    return platformdirs.user_cache_path("factory").resolve()


def project_key(root: Path) -> str:
    """Return a short hash of the project's path, which names its folders in the cache."""
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:12]


def workspaces_folder(root: Path) -> Path:
    """Return the folder that holds the workspaces of the project at `root`."""
    return cache_folder() / "workspaces" / project_key(root)


class WorkspacePool:
    """The reusable workspaces in one folder, each lent to one user at a time."""

    def __init__(self, git: Git, folder: Path) -> None:
        self.git = git
        self.folder = folder
        self._lent: set[str] = set()
        self._lock = threading.Lock()
        self._prune_at: dict[Kind, float] = {}

    @contextmanager
    def lend(self, kind: Kind) -> Iterator[Workspace]:
        """Reserve a free workspace of this kind for the block. It may still hold old files."""
        with self._lock:
            self._prune(kind)
            names = (f"{kind}-{number}" for number in itertools.count(1))
            name = next(name for name in names if self._is_free(name))
            self._lent.add(name)
        try:
            yield Workspace(self.git, self.folder / name)
        finally:
            self._lent.remove(name)

    def existing(self) -> list[Workspace]:
        """Return every workspace that is on disk, in use or not."""
        return [Workspace(self.git, folder) for folder in sorted(self.folder.glob("*-*"))]

    def remove_idle(self) -> None:
        """Delete the workspaces that are neither in use nor hold unsaved edits."""
        for workspace in self.existing():
            if self._is_free(workspace.folder.name):
                workspace.remove()
        with suppress(OSError):
            self.folder.rmdir()

    def _prune(self, kind: Kind) -> None:
        """Delete long-unused projects' folders and an oversized package cache, at most hourly.

        Nothing is deleted while a workspace of this kind is in use.
        """
        cache = cache_folder()
        key = project_key(self.git.root)
        pruning.note_use(cache, key)
        if time.time() < self._prune_at.get(kind, 0):
            return
        # Another pool of the project cannot know whether the daemon is using the packages.
        is_main_pool = self.folder == workspaces_folder(self.git.root)
        is_in_use = any(name.startswith(kind) for name in tuple(self._lent))
        if not is_main_pool or is_in_use:
            return
        self._prune_at[kind] = time.time() + PRUNE_SECONDS
        pruning.remove_unused(cache)
        packages = cache / "packages" / key / kind
        if pruning.is_too_large(packages):
            # What `setup` made may point into the cache, so it has to be made again.
            pruning.discard(cache, [*self.folder.glob(f"{kind}-*"), packages])

    def _is_free(self, name: str) -> bool:
        """Tell whether the named workspace is not lent out and holds no unsaved edits."""
        return name not in self._lent and not (self.folder / name / pruning.LEASE_FILE).exists()

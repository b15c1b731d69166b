"""Lends out a project's workspaces. Reuse is a dozen times quicker than a fresh checkout."""

import hashlib
import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

import platformdirs

from bandit_py.system.git import Git
from bandit_py.system.workspace import Workspace

# The kinds never mix: a gate must get a workspace that no agent has touched.
Kind = Literal["work", "read", "gate"]
# Present while a workspace holds edits that are not on a branch yet.
LEASE_FILE = "lease.json"


def cache_folder() -> Path:
    return platformdirs.user_cache_path("factory").resolve()


def project_key(root: Path) -> str:
    return hashlib.sha256(os.fsencode(root)).hexdigest()[:12]


def workspaces_folder(root: Path) -> Path:
    return cache_folder() / "workspaces" / project_key(root)


class Pool:
    def __init__(self, git: Git, folder: Path) -> None:
        self.git, self.folder = git, folder
        self._lent: set[str] = set()
        self._lock = threading.Lock()

    @contextmanager
    def lend(self, kind: Kind) -> Iterator[Workspace]:
        with self._lock:
            names = (f"{kind}-{number}" for number in itertools.count(1))
            name = next(name for name in names if self._is_free(name))
            self._lent.add(name)
        try:
            yield Workspace(self.git, self.folder / name)
        finally:
            self._lent.remove(name)

    def existing(self) -> list[Workspace]:
        return [Workspace(self.git, folder) for folder in sorted(self.folder.glob("*-*"))]

    def remove_idle(self) -> None:
        for workspace in self.existing():
            if self._is_free(workspace.folder.name):
                workspace.remove()
        with suppress(OSError):
            self.folder.rmdir()

    def _is_free(self, name: str) -> bool:
        return name not in self._lent and not (self.folder / name / LEASE_FILE).exists()

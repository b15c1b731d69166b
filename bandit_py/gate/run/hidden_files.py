"""Gives a hidden check a workspace that is thrown away, and writes its files there."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bandit_py.gate.run.check import Check
from bandit_py.system.disk import remove
from bandit_py.system.workspace.pool import WorkspacePool
from bandit_py.system.workspace.workspace import Workspace


@contextmanager
def lend_workspace(pool: WorkspacePool, check: Check) -> Iterator[Workspace]:
    """Reserve a workspace. A hidden check's is new, and is deleted with all of its caches.

    So the code under test has nowhere to keep a hidden file for a later run.
    """
    if check.owner != "hidden":
        with pool.lend("gate") as workspace:
            yield workspace
        return
    with pool.lend("hidden") as workspace:
        workspace.remove()  # A gate that was killed leaves its workspace behind.
        try:
            yield workspace
        finally:
            workspace.remove()


def write_hidden_files(root: Path, files: Mapping[str, bytes]) -> None:
    """Write the files under `root` as executables, replacing any link or file in their way.

    The candidate may have put a link where a hidden file goes, to have it written elsewhere.
    """
    for path, content in files.items():
        *folders, name = path.split("/")
        place = root
        for folder in folders:
            place /= folder
            if place.is_symlink() or place.is_file():
                place.unlink()
            place.mkdir(exist_ok=True)
        remove(place / name)
        (place / name).write_bytes(content)
        (place / name).chmod(0o755)

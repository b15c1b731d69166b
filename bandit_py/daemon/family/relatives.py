"""Opens the store of a parent or child factory."""

from collections.abc import Callable
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.core.events import ChildSpawned
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.store import Store
from bandit_py.system.git.repository import Git


def store_at(path: str | Path, warn: Callable[[str], None]) -> Store | None:
    """Return the store of the factory at `path`, or None if no factory is there."""
    root = Path(path)
    if not (root / ".git").exists():
        return None
    git_dir = root / ".git" if (root / ".git").is_dir() else Git(root).git_dir
    project = ProjectPaths(root, git_dir)
    return Store(project, warn) if project.exists else None


def open_child(
    spawn: ChildSpawned, warn: Callable[[str], None], opened: Store | None = None
) -> Store:
    """Return the child's store, reusing `opened` if it can. Raise if the child is gone.

    Its bond with the parent is checked every time, since another factory may have taken its place.
    """
    is_there = opened and opened.project.exists and opened.project.git_dir.is_dir()
    store = opened if is_there else store_at(spawn.path, warn)
    if store:
        with store.locked() as state:
            if state.family.parent and state.family.parent.bond == spawn.bond:
                return store
    raise FactoryError(describe_missing_child(spawn))


def describe_missing_child(spawn: ChildSpawned) -> str:
    """Return the message for a child that is not at its path, with the command that fixes it."""
    return (
        f"It is no longer in {spawn.path}. Bring it back, or name its place: "
        f"factory spawn {spawn.name} --path DIR"
    )

"""Opens a relative's factory."""

from collections.abc import Callable
from pathlib import Path

from bandit_py.core.errors import FactoryError
from bandit_py.core.events import ChildSpawned
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.store import Store
from bandit_py.system.git.repository import Git


def store_at(path: str | Path, warn: Callable[[str], None]) -> Store | None:
    """None if no factory is there."""
    root = Path(path)
    if not (root / ".git").exists():
        return None
    project = ProjectPaths(root, root / ".git" if (root / ".git").is_dir() else Git(root).git_dir)
    return Store(project, warn) if project.exists else None


def open_child(
    spawn: ChildSpawned, warn: Callable[[str], None], opened: Store | None = None
) -> Store:
    """The bond is checked even for one that is open, since another may have taken its place."""
    is_there = opened and opened.project.exists and opened.project.git_dir.is_dir()
    if store := opened if is_there else store_at(spawn.path, warn):
        with store.locked() as state:
            if state.family.parent and state.family.parent.bond == spawn.bond:
                return store
    raise FactoryError(describe_missing_child(spawn))


def describe_missing_child(spawn: ChildSpawned) -> str:
    return (
        f"It is no longer in {spawn.path}. Bring it back, or name its place: "
        f"factory spawn {spawn.name} --path DIR"
    )

"""Opens package caches to an agent that confines its commands itself, as Codex does."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from bandit_py.system.sandbox import mounts, package_caches
from bandit_py.system.workspace.workspace import Workspace


def open_caches(
    workspace: Workspace, writable: Sequence[str], env: Mapping[str, str]
) -> tuple[list[Path], dict[str, str]]:
    """Return the folders for the agent's sandbox to open, and variables that lead tools to them.

    They are the factory's caches and the folders among `writable`. The user's own caches stay
    closed, since code that is planted in them would later run outside any sandbox.
    """
    caches = package_caches.folder(workspace)
    caches.mkdir(parents=True, exist_ok=True)
    paths = mounts.locate_writable(writable, env, workspace.project.root)
    folders = [path for path in paths if path.is_dir()]
    return [caches, *folders], package_caches.redirect(workspace, env, folders)

"""Decides whether what `setup` made in one workspace would work in another."""

import mmap
import os
from collections.abc import Iterator
from pathlib import Path, PurePath

from bandit_py.system import disk
from bandit_py.system.sandbox import package_caches
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace import pruning
from bandit_py.system.workspace.pool import project_key
from bandit_py.system.workspace.setup_inputs import Reads
from bandit_py.system.workspace.setup_run import SetupRun
from bandit_py.system.workspace.workspace import Workspace

# These package caches hold only downloads, which an install does not need once it is made.
DOWNLOAD_CACHES = (
    "uv_cache_dir",
    "pip_cache_dir",
    "npm_config_cache",
    "bun_install_cache_dir",
    "composer_cache_dir",
)
# Poetry, Hatch and Pipenv keep an environment outside the project, under a hash of its path.
PYTHON_PROJECTS = ("pyproject.toml", "Pipfile")


def effect_outside(
    workspace: Workspace, run: SetupRun, reads: Reads, sandbox: Sandbox
) -> str | None:
    """Return what a finished run did, or may have done, that a copy of its files would lack."""
    if run.command.env["COMPOSE_PROJECT_NAME"] in run.output.text():
        return "it starts containers for its workspace"
    for cache in _install_caches(workspace):
        if any(path.is_file() and not path.is_symlink() for path in walk(cache)):
            return f"it installs into {cache.name.upper()}"
    if not sandbox.active or sandbox.writable:
        files = workspace.files.entries() if reads.whole_commit else reads.files
        if any(PurePath(name).name in PYTHON_PROJECTS for name in files):
            return "it may keep a Python environment outside its workspace"
    return None


def tie_to_workspace(workspace: Workspace, run: SetupRun, files: Path) -> str | None:
    """Return what ties the files that `setup` made to the workspace that it ran in, if anything.

    `files` holds them as they lay in the workspace.
    """
    # The paths of the workspace and of its package caches both hold this, however they are escaped.
    own = project_key(workspace.project.root)
    for path in walk(files):
        name = path.relative_to(files)
        if path.is_symlink():
            link = path.readlink()
            if own in str(link) or os.path.normpath(name.parent / link).startswith("../"):
                return f"{name} is a link that works only in its own workspace"
        elif path.is_file():
            if _contains(path, own.encode()):
                return f"{name} holds the path of its own workspace"
            if _contains(path, run.command.env["COMPOSE_PROJECT_NAME"].encode()):
                return f"{name} holds the name of its own workspace's Compose project"
        elif not path.is_dir():
            return f"{name} is a pipe or a socket"
    return None


def prune_caches(workspace: Workspace) -> None:
    """Empty the workspace's package caches, except for downloads that are within their limit."""
    for cache in _install_caches(workspace):
        disk.remove(cache)
    if pruning.is_too_large(package_caches.folder(workspace)):
        disk.remove(package_caches.folder(workspace))


def walk(top: Path) -> Iterator[Path]:
    """Yield every file, link and folder under `top`, without following links."""
    for parent, folders, files in os.walk(top):
        for name in (*folders, *files):
            yield Path(parent, name)


def _install_caches(workspace: Workspace) -> list[Path]:
    """Return the workspace's package caches that may hold a part of an install."""
    caches = package_caches.folder(workspace).glob("*")
    return [cache for cache in caches if cache.name not in DOWNLOAD_CACHES]


def _contains(path: Path, text: bytes) -> bool:
    """Tell whether a file of any size holds `text`."""
    if not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text) >= 0

"""Gives sandboxed commands package caches of their own.

An actor that could write the caches of the user or the gate could plant code in them. So each
kind of workspace has its own, which outlive the workspaces. A hidden check's do not, since the
code under test could keep a hidden file in them.
"""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bandit_py.system.workspace.pool import cache_folder, project_key
from bandit_py.system.workspace.workspace import Workspace

# The variable that moves each cache, and its usual place in the home folder.
USUAL_PLACES = {
    "UV_CACHE_DIR": ".cache/uv",
    "PIP_CACHE_DIR": ".cache/pip",
    "POETRY_CACHE_DIR": ".cache/pypoetry",
    "PRE_COMMIT_HOME": ".cache/pre-commit",
    "npm_config_cache": ".npm",
    "YARN_CACHE_FOLDER": ".cache/yarn",
    "YARN_GLOBAL_FOLDER": ".yarn/berry",
    "PNPM_HOME": ".local/share/pnpm",
    "BUN_INSTALL_CACHE_DIR": ".bun/install/cache",
    "GOCACHE": ".cache/go-build",
    "GOPATH": "go",
    "GOMODCACHE": "go/pkg/mod",
    "CARGO_HOME": ".cargo",
    "COMPOSER_CACHE_DIR": ".cache/composer",
    "GRADLE_USER_HOME": ".gradle",
    "MAVEN_USER_HOME": ".m2",
    # Most other tools follow this one.
    "XDG_CACHE_HOME": ".cache",
    # On macOS, golangci-lint does not.
    "GOLANGCI_LINT_CACHE": ".cache/golangci-lint",
}
# Programs and models that the user installed in their cache folder. They stay readable.
INSTALLED = ("ms-playwright", "Cypress", "puppeteer", "huggingface", "torch")
# Settings that lie among a cache, such as a registry's address.
SETTINGS = {"CARGO_HOME": "config.toml", "GRADLE_USER_HOME": "gradle.properties"}


def folder(workspace: Workspace) -> Path:
    """Return the folder of package caches that the project's workspaces of this kind use."""
    kind = workspace.folder.name.partition("-")[0]
    if kind == "hidden":
        return workspace.folder / "packages"
    return project_folder(workspace.project.root) / kind


def project_folder(root: Path) -> Path:
    """Return the folder that holds all package caches of the project at `root`."""
    return cache_folder() / "packages" / project_key(root)


def redirect(
    workspace: Workspace, env: Mapping[str, str], extra_writable: Sequence[Path]
) -> dict[str, str]:
    """Return the variables that point package managers at the sandbox's own caches.

    A cache that is writable in the sandbox anyway stays where it is.
    """
    home = env.get("HOME") or Path.home()
    own = folder(workspace)
    writable = tuple(
        f"{path}/".replace("//", "/")
        for path in (*extra_writable, workspace.path, workspace.scratch)
    )
    moved = {}
    for name, place in USUAL_PLACES.items():
        usual = _resolved(env.get(name) or f"{home}/{place}")
        if not f"{usual}/".startswith(writable):
            moved[name] = f"{own}/{name.lower()}"
            if name in SETTINGS:
                _link(Path(usual, SETTINGS[name]), Path(moved[name]))
            if name == "XDG_CACHE_HOME":
                for entry in _kept_entries(Path(usual), extra_writable):
                    _link(entry, Path(moved[name]))
    if maven := moved.get("MAVEN_USER_HOME"):
        moved["MAVEN_OPTS"] = f"-Dmaven.repo.local={maven}/repository {env.get('MAVEN_OPTS', '')}"
    # Without the second, nyc makes a folder in the home folder itself.
    return moved | {"UV_LINK_MODE": "copy", "SPAWN_WRAP_SHIM_ROOT": str(own)}


def _kept_entries(cache: Path, extra_writable: Sequence[Path]) -> list[Path]:
    """Return the entries of the user's cache folder that tools go on using in the sandbox."""
    inside = [path.relative_to(cache) for path in extra_writable if cache in path.parents]
    return [cache / name for name in (*INSTALLED, *(path.parts[0] for path in inside))]


@lru_cache(maxsize=256)
def _resolved(place: str) -> str:
    """Return the real path of `place`, cached because every command asks.

    A stale answer gives access to nothing: it only picks the cache to use.
    """
    return os.path.realpath(place)


def _link(original: Path, cache: Path) -> None:
    """Link a file or folder of the user's, if it exists, into the sandbox's cache folder."""
    with suppress(OSError):
        if original.exists() and not cache.is_symlink():
            cache.mkdir(parents=True, exist_ok=True)
            (cache / original.name).symlink_to(original)

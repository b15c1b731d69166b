"""Links the folders beside the user's checkout that the project depends on, as in `../library`."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import translate
from functools import lru_cache
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.workspace.checkout_paths import PathRedirector, tracked
from bandit_py.system.workspace.setup_inputs import MANIFESTS
from bandit_py.system.workspace.workspace import Workspace

# The factory writes under these names beside a workspace's tree, and must not follow a link there.
_OWN_NAMES = re.compile(
    r"tree|scratch|altered|index|launchers|packages|unsaved|reserve|files|built|output|ready-\d+"
    r"|refused-hosts",
    re.IGNORECASE,
)
_MANIFEST = re.compile("|".join(translate(f"*/{name.removeprefix('**/')}") for name in MANIFESTS))
_UPWARD_PATH = re.compile(r"""\.\./[^\s"'`,;:#<>()\[\]{}\\\x00]+""")


def link(originals: PathRedirector) -> None:
    """Put a link beside the workspace's tree for each such folder that a manifest names."""
    workspace = originals.workspace
    wanted = _wanted_links(originals)
    for path, target in links(workspace).items():
        if wanted.get(path) != target:
            path.unlink(missing_ok=True)
    for path, target in wanted.items():
        with suppress(FileExistsError):
            path.symlink_to(target)


def links(workspace: Workspace) -> dict[Path, Path]:
    """Return the target of each link that lies beside the workspace's tree."""
    with suppress(FileNotFoundError):
        return {path: path.readlink() for path in workspace.folder.iterdir() if path.is_symlink()}
    return {}


def _wanted_links(originals: PathRedirector) -> dict[Path, Path]:
    """Return the links to the siblings that the project names, and to those that they name."""
    workspace = originals.workspace
    root = workspace.project.root
    names = list(_named_siblings(workspace.path, _manifests(tracked(workspace.project, root))))
    wanted: dict[Path, Path] = {}
    while names:
        name = names.pop()
        path = workspace.folder / name
        if path in wanted or _OWN_NAMES.fullmatch(name):
            continue
        with suppress(OSError):
            sibling = Path(os.path.realpath(root.parent / name))
            files = frozenset(file.name for file in sibling.iterdir())
            wanted[path] = originals.counterpart(sibling) or sibling
            names += _named_siblings(sibling, _manifests(files))
    return wanted


@lru_cache(maxsize=16)
def _manifests(names: frozenset[str]) -> list[str]:
    """Return those of the paths `names` that may declare dependencies."""
    return [name for name in names if _MANIFEST.match(f"/{name}")]


def _named_siblings(top: Path, manifests: Iterable[str]) -> Iterator[str]:
    """Yield the name of each folder beside `top` that a relative path in a manifest leads into."""
    for manifest in manifests:
        with suppress(OSError):
            content = disk.content(top / manifest)
            text = os.fsdecode(content) if isinstance(content, bytes) else ""
            for written in set(_UPWARD_PATH.findall(text)):
                parts = Path(os.path.normpath(Path(manifest).parent / written)).parts
                if parts.count("..") == 1:
                    yield from parts[1:2]

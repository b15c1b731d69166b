"""Makes a Python that has the project installed in editable mode import the workspace's code."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.workspace.checkout_paths import PathRedirector, version

_DELETED = 'raise ModuleNotFoundError(f"No module named {__name__!r}", name=__name__)\n'


def import_path(programs: Sequence[str], originals: PathRedirector) -> list[str]:
    """Return the PYTHONPATH entries that make editable installs import the workspace's code.

    `programs` are the folders on PATH, whose Pythons are searched for such installs.
    """
    workspace = originals.workspace
    found = _libraries(workspace.project.root, tuple(programs))
    for pattern in ("python3*", "*-packages", "*.pth"):
        found = [entry for path in found for entry in _entries(path, pattern, version(path))]
    sources = [source for path in found for source in _sources(path, version(path))]
    moved = {source: to for source in sources if (to := originals.counterpart(source))}
    # Python would go on to the checkout for a module that the workspace lacks.
    deleted = {name for source in moved for name in _deleted_modules(source, originals)}
    stubs = workspace.folder / "launchers" / "python"
    disk.remove(stubs)
    folders = [str(folder) for folder in moved.values()]
    if deleted:
        stubs.mkdir(parents=True, exist_ok=True)
        for name in deleted:
            (stubs / f"{name}.py").write_text(_DELETED)
        folders.append(str(stubs))
    return folders


def _deleted_modules(source: Path, originals: PathRedirector) -> Iterator[str]:
    """Yield the top-level modules in the user's folder `source` that the workspace lacks."""
    packages = [file.parent for file in source.glob("*/__init__.py")]
    for module in (*source.glob("*.py"), *packages):
        own = originals.counterpart(module)
        if own is None or module.stem in sys.stdlib_module_names:
            continue
        if not (own.with_suffix("").exists() or own.with_suffix(".py").exists()):
            yield module.stem


@lru_cache(maxsize=16)
def _libraries(root: Path, programs: tuple[str, ...]) -> list[Path]:
    """Return the `lib` folders of the project's virtual environments and of PATH's prefixes."""
    prefixes = [root / ".venv", root / "venv", *(Path(folder).parent for folder in programs)]
    return [prefix / "lib" for prefix in dict.fromkeys(prefixes)]


@lru_cache(maxsize=256)
def _entries(folder: Path, pattern: str, version: object) -> list[Path]:
    """Return the paths in `folder` that match the glob. `version` is only the cache's key."""
    with suppress(OSError):
        return sorted(folder.glob(pattern))
    return []


@lru_cache(maxsize=256)
def _sources(pth_file: Path, version: object) -> list[Path]:
    """Return the real absolute folders that a .pth file names. `version` is the cache's key."""
    with suppress(OSError):
        return [path.resolve() for path in _pointed_at(pth_file) if path.is_absolute()]
    return []


def _pointed_at(pth_file: Path) -> Iterator[Path]:
    """Yield the folders that a .pth file makes importable."""
    for line in os.fsdecode(pth_file.read_bytes()).splitlines():
        # For a flat layout, setuptools writes a module that maps each package to its folder.
        if finder := re.match(r"import (__editable__\w+)", line):
            source = os.fsdecode(pth_file.with_name(f"{finder[1]}.py").read_bytes())
            for mapping in re.findall(r"(?m)^MAPPING\b.*", source):
                yield from (Path(to).parent for to in re.findall(r": '([^']+)'", mapping))
        else:
            yield Path(line)

"""The environment of agents, `setup` and checks in a workspace."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bandit_py.system.git import outside_git
from bandit_py.system.workspace import Workspace

PROGRAM_FOLDERS = {".venv/": ".venv/bin", "venv/": "venv/bin", "node_modules/": "node_modules/.bin"}
_PROVIDER_KEY = re.compile(
    r".*API_?KEY.*|(GH|GITHUB)_(ENTERPRISE_)?TOKEN|GOOGLE_APPLICATION_CREDENTIALS"
    r"|OPENCODE_(AUTH|CONFIG)_CONTENT"
    r"|(ANTHROPIC|CLAUDE|OPENAI|CODEX|OPENCODE|OPENROUTER|PI|GEMINI|COPILOT|AZURE|AWS|HF|LITELLM)"
    r"_(.*_)?(KEY|TOKEN|SECRET|HEADERS)(_.*)?",
    re.IGNORECASE,
)


def workspace_env(workspace: Workspace) -> dict[str, str]:
    env = outside_git()
    # It would have `uv` point the user's own virtual environment at the workspace.
    env.pop("UV_PROJECT_ENVIRONMENT", None)
    made = workspace.additions().made
    own = [workspace.path / programs for name, programs in PROGRAM_FOLDERS.items() if name in made]
    if venv := next((folder.parent for folder in own if folder.name == "bin"), None):
        env["VIRTUAL_ENV"] = str(venv)
    root = workspace.project.root.resolve()
    inherited = [Path(entry) for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry]
    if imports := [*inherited, *(() if venv else _editable_sources(root, env))]:
        moved = (str(_counterpart(path, root, workspace.path)) for path in imports)
        env["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(moved))
    env["PATH"] = os.pathsep.join([*map(str, own), *os.get_exec_path(env)])
    return env


def without_keys(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if not _PROVIDER_KEY.fullmatch(name)}


def _counterpart(path: Path, root: Path, tree: Path) -> Path:
    """The workspace's folder for one of the project's. Installed packages stay where they are."""
    is_source = path.is_relative_to(root) and "site-packages" not in path.parts
    return tree / path.relative_to(root) if is_source else path


def _editable_sources(root: Path, env: Mapping[str, str]) -> list[Path]:
    """The project's folders that a Python at hand imports from."""
    found = _libraries(root, tuple(os.get_exec_path(env)))
    for pattern in ("python3*", "*-packages", "*.pth"):
        found = [entry for path in found for entry in _entries(path, pattern, _version(path))]
    return [source for path in found for source in _sources(root, path, _version(path))]


@lru_cache(maxsize=16)
def _libraries(root: Path, programs: tuple[str, ...]) -> list[Path]:
    prefixes = [root / ".venv", root / "venv", *(Path(folder).parent for folder in programs)]
    return [prefix / "lib" for prefix in dict.fromkeys(prefixes)]


def _version(path: Path) -> tuple[int, ...] | None:
    """Part of a cache's key, so that a file or folder is read again only when it has changed."""
    with suppress(OSError):
        stat = path.stat()
        return stat.st_ino, stat.st_nlink, stat.st_size, stat.st_ctime_ns
    return None


@lru_cache(maxsize=256)
def _entries(folder: Path, pattern: str, version: object) -> list[Path]:
    return sorted(folder.glob(pattern))


@lru_cache(maxsize=256)
def _sources(root: Path, pointer: Path, version: object) -> list[Path]:
    with suppress(OSError):
        paths = [path.resolve() for path in _pointed_at(pointer) if path.is_absolute()]
        return [path for path in paths if path.is_relative_to(root)]
    return []


def _pointed_at(pointer: Path) -> Iterator[Path]:
    for line in os.fsdecode(pointer.read_bytes()).splitlines():
        # For a flat layout, setuptools writes a module that maps each package to its folder.
        if finder := re.match(r"import (__editable__\w+)", line):
            source = os.fsdecode(pointer.with_name(f"{finder[1]}.py").read_bytes())
            for mapping in re.findall(r"(?m)^MAPPING\b.*", source):
                yield from (Path(to).parent for to in re.findall(r": '([^']+)'", mapping))
        else:
            yield Path(line)

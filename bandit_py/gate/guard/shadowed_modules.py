"""Recognises a new Python module that would be imported in place of the runner or a library."""

import posixpath
import re
import shutil
import subprocess
from collections.abc import Collection
from contextlib import suppress

from bandit_py.gate.commit_files import LINK_MODE, CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.gate.toml_data import parse_toml, walk
from bandit_py.system.git.commits import Change

_MODULE = re.compile(r"(.*?/)??([A-Za-z_]\w*)(?:/__init__\.py|/__main__\.py|\.py|\.[\w.-]*so)")
_REQUIREMENT_FILES = ("setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt")
_PUTS_FOLDER_ON_PATH = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py|pyproject\.toml|setup\.py")
_FIND_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"


def shadows_module(base: CommitFiles, change: Change, folders: Collection[str]) -> bool:
    """Tell whether the change adds a Python module that would replace the runner or a library.

    `folders` are those that the checks run in, or take scripts and modules from.
    """
    if change.before.exists:
        return False
    path = change.path
    if change.after.mode == LINK_MODE and not path.endswith(".py"):
        path += ".py"  # The link may point at a package.
    module = _MODULE.fullmatch(path)
    if not module:
        return False
    folder = (module[1] or "").removesuffix("/")
    name = module[2]
    if not _is_searched_for_modules(base, folder, folders):
        return False
    places = (posixpath.join(place, name) for place in (folder, "", "src", "lib"))
    if any(f"{p}.py" in base.files or f"{p}/__init__.py" in base.files for p in places):
        return False  # The project's own module, moved.
    if name in conventions.PYTHON_RUNNERS:
        return True
    is_required = _is_required(base, name)
    return not base.has(posixpath.join(folder, name)) and (is_required or _is_installed(name))


def _is_searched_for_modules(base: CommitFiles, folder: str, folders: Collection[str]) -> bool:
    """Tell whether Python looks for top-level modules in `folder` while the checks run."""
    if folder == "" or folder in folders:
        return True
    if f"{folder}/__init__.py" in base.files:
        return False
    if folder in ("src", "lib"):
        return True
    inside = (path.removeprefix(f"{folder}/") for path in base.files if path.startswith(folder))
    return any("/" not in name and _PUTS_FOLDER_ON_PATH.fullmatch(name) for name in inside)


def _is_required(base: CommitFiles, module: str) -> bool:
    """Tell whether the base's manifests or requirement files list a package of this name."""
    spelled = module.replace("_", "[-_]")
    requirement = re.compile(rf"""(?im)(^\s*|[\[,]\s*["']){spelled}\s*([<>=~!]=|[<>\[;"']|$)""")
    texts = [base.text(path) or "" for path in _REQUIREMENT_FILES]
    for _, value in walk(parse_toml(base.text("pyproject.toml") or "")):
        if isinstance(value, list):
            texts += [item for item in value if isinstance(item, str)]
    return any(map(requirement.search, texts))


def _is_installed(module: str) -> bool:
    """Tell whether the `python3` on PATH can import the module without the project's files."""
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [shutil.which("python3") or "python3", "-I", "-c", _FIND_MODULE, module]
        return subprocess.run(command, capture_output=True, timeout=10).returncode == 0
    return False

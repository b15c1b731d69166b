"""Tells a new Python module that would be imported in place of the runner or a library."""

import posixpath
import re
import shutil
import subprocess
from collections.abc import Iterable
from contextlib import suppress

from bandit_py.gate.commit_files import LINK_MODE, CommitFiles
from bandit_py.gate.guard import conventions
from bandit_py.system.git.commits import Change

_MODULE = re.compile(r"(.*?/)??([A-Za-z_]\w*)(?:/__init__\.py|/__main__\.py|\.py|\.[\w.-]*so)")
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "requirements-dev.txt")
_PUTS_FOLDER_ON_PATH = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py|pyproject\.toml|setup\.py")
_FIND_MODULE = "import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))"


def shadows(base: CommitFiles, change: Change, folders: Iterable[str]) -> bool:
    """`folders` are those that the checks run in, or take scripts and modules from."""
    is_link = change.after.mode == LINK_MODE and not change.path.endswith(".py")
    module = None if change.before.exists else _MODULE.fullmatch(change.path + ".py" * is_link)
    if not module:
        return False
    folder, name = (module[1] or "").removesuffix("/"), module[2]
    is_package = folder not in folders and folder and f"{folder}/__init__.py" in base.files
    if is_package or not (folder in ("", "src", "lib", *folders) or _is_on_path(base, folder)):
        return False
    places = (posixpath.join(place, name) for place in (folder, "", "src", "lib"))
    if any(f"{p}.py" in base.files or f"{p}/__init__.py" in base.files for p in places):
        return False  # The project's own module, moved.
    if name in conventions.PYTHON_RUNNERS:
        return True
    spelled = name.replace("_", "[-_]")
    required = re.compile(rf"""(?im)(^\s*|[\[,]\s*["']){spelled}\s*([<>=~!]=|[<>\[;"']|$)""")
    is_required = any(required.search(base.text(manifest) or "") for manifest in _MANIFESTS)
    return not base.has(posixpath.join(folder, name)) and (is_required or _is_installed(name))


def _is_on_path(base: CommitFiles, folder: str) -> bool:
    inside = (path.removeprefix(f"{folder}/") for path in base.files if path.startswith(folder))
    return any("/" not in name and _PUTS_FOLDER_ON_PATH.fullmatch(name) for name in inside)


def _is_installed(module: str) -> bool:
    with suppress(OSError, subprocess.TimeoutExpired):
        command = [shutil.which("python3") or "python3", "-I", "-c", _FIND_MODULE, module]
        return subprocess.run(command, capture_output=True, timeout=10).returncode == 0
    return False

"""Finds, in the output of a failed command, a path that the sandbox kept from it."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from bandit_py.core.text import one_line
from bandit_py.system import disk
from bandit_py.system.sandbox import mounts
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.pool import cache_folder
from bandit_py.system.workspace.workspace import Workspace

MAX_SEARCHED_CHARACTERS = 100_000
MAX_PATHS = 50
_ADVICE = (
    "If agents and checks may use it, add it or its folder to `sandbox_writable` in "
    ".bandit/config.json."
)
# The system's words for a write that the sandbox refused.
_READ_ONLY = re.compile(
    r"read-only file ?system|\bEROFS\b"
    + ("|operation not permitted" if sys.platform == "darwin" else ""),
    re.IGNORECASE,
)
_PATH = re.compile(
    r"""(?<=['"`\u2018])~?/[^'"`\u2019\n\0]{1,1000}(?=['"`\u2019])"""
    r"""|(?<![\w./:~-])~?/[^\s'"`\u2019:,;()\0]{1,1000}"""
)


def explain(
    output: str, sandbox: Sandbox, workspace: Workspace, state: Sequence[str] = ()
) -> str | None:
    """Return a sentence that names a path which `output` wanted and the sandbox withholds.

    A path counts only if the user can use it outside the sandbox, and a setting would open it.
    `state` is as for `Sandbox.wrap`.
    """
    if not sandbox.active:
        return None
    root = workspace.project.root
    own = [workspace.folder, cache_folder(), root, mounts.OWN_TEMPORARY]
    # The factory's own files and hidden checks must stay closed, so no advice names them.
    skipped = [
        *mounts.locate_writable([*state, *sandbox.writable, "/dev", "/proc"], os.environ, root),
        *(path.resolve() for path in (*own, *sandbox.hide)),
    ]
    text = output[-MAX_SEARCHED_CHARACTERS:]
    for path in _refused_writes(text, root):
        if not any(map(path.is_relative_to, skipped)) and _is_writable(path):
            return f"The sandbox keeps {_shown(path)} read-only. {_ADVICE}"
    logins = mounts.locate(mounts.CREDENTIALS, os.environ, root)
    for path in _paths(text, root):
        login = next((login for login in logins if path.is_relative_to(login)), None)
        if login and os.access(path, os.R_OK) and not any(map(path.is_relative_to, skipped)):
            return f"The sandbox hides {_shown(login)}. {_ADVICE}"
    return None


def _refused_writes(text: str, root: Path) -> Iterator[Path]:
    """Yield the path that each of the first few messages of a refused write is about."""
    lines = text.splitlines()
    numbers = [number for number, line in enumerate(lines) if _READ_ONLY.search(line)]
    for number in numbers[:MAX_PATHS]:
        paths = _paths(lines[number], root)
        if not paths:
            # Some programs put the cause below the path. A file up there may be a traceback's.
            above = "\n".join(lines[max(number - 3, 0) : number])
            paths = [path for path in _paths(above, root) if not disk.is_file(path)]
        yield from paths[-1:]


def _paths(text: str, root: Path) -> list[Path]:
    """Return the last few absolute paths in the text, with `~` and links resolved."""
    found = [path.rstrip(".").replace("$", "$$") for path in _PATH.findall(text)]
    return mounts.locate(list(dict.fromkeys(found))[-MAX_PATHS:], os.environ, root)


def _is_writable(path: Path) -> bool:
    """Tell whether the user could write or create `path` outside the sandbox."""
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    return os.access(nearest, os.W_OK)


def _shown(path: Path) -> str:
    """Return the path for a message, with the home folder written as `~`."""
    home = Path.home().resolve()
    shown = Path("~", path.relative_to(home)) if path.is_relative_to(home) else path
    return one_line(str(shown), 200)

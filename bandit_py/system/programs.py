"""Builds a workspace's PATH, on which the project's own programs are the workspace's.

The project's folders go last, so that a card cannot replace a tool by adding a file of its name.
A launcher at the front serves each name that would then be found in the wrong place.
"""

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.checkout import exactly
from bandit_py.system.originals import Originals, version

_PACKAGE_FOLDERS = {".venv", "venv", "node_modules"}


def search_path(entries: Sequence[str], originals: Originals) -> list[str]:
    """Return the workspace's PATH for the user's `entries`, and write the launchers on it."""
    expanded = [os.path.expanduser(entry) for entry in entries]  # noqa: PTH111
    folders = [Path(entry) for entry in expanded if entry.startswith("/")]
    moved = {folder: to for folder in folders if (to := originals.counterpart(folder))}
    staying = [entry for entry in expanded if Path(entry) not in moved]
    scripts = {}
    for folder in folders:
        for program in _candidates(folder, originals):
            if shutil.which(program.name, path=os.pathsep.join(map(str, folders))) != str(program):
                continue
            is_found_elsewhere = shutil.which(program.name, path=os.pathsep.join(staying))
            own = originals.counterpart(program)
            if own and is_found_elsewhere:
                scripts[program.name] = _run(own)
            elif not own and (script := _untracked_launcher(program, originals, folder in moved)):
                scripts[program.name] = script
    launchers = originals.workspace.folder / "launchers" / "bin"
    disk.remove(launchers)
    for name, script in scripts.items():
        launchers.mkdir(parents=True, exist_ok=True)
        (launchers / name).write_bytes(os.fsencode(f"#!/bin/sh\n{script}\n"))
        (launchers / name).chmod(0o755)
    first = [str(launchers)] if scripts else []
    return [*first, *staying, *map(str, moved.values())]


def _untracked_launcher(program: Path, originals: Originals, has_moved: bool) -> str | None:
    """Return a script that prefers the workspace's build of an untracked program to the user's."""
    place = originals.locate(program.resolve())
    workspace = originals.workspace
    if place and _PACKAGE_FOLDERS.isdisjoint(place[1].parts):
        is_committed = workspace.files.exists and workspace.files.tracked([exactly(str(place[1]))])
        if not is_committed:
            built = workspace.path / place[1]
            return f"[ -x {shlex.quote(str(built))} ] && {_run(built)}\n{_run(program)}"
    return _run(program) if has_moved else None


def _run(program: Path) -> str:
    return f'exec {shlex.quote(str(program))} "$@"'


def _candidates(folder: Path, originals: Originals) -> Iterator[Path]:
    """List the entries of `folder` that lie in a checkout, or are links into one."""
    tops = tuple(f"{checkout}/" for checkout in originals.checkouts)
    for name in _leading_into(tops, os.path.realpath(folder), version(folder)):
        yield folder / name


@lru_cache(maxsize=256)
def _leading_into(tops: tuple[str, ...], folder: str, version: object) -> list[str]:
    names = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_link_inside = entry.is_symlink() and os.path.realpath(entry).startswith(tops)
            if is_link_inside or entry.path.startswith(tops):
                names.append(entry.name)
    return names

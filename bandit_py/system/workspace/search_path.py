"""Builds a workspace's PATH, on which the project's own programs are the workspace's.

The project's folders go last, so that a card cannot replace a tool by adding a file of its name.
A launcher at the front serves each name that would then be found in the wrong place.
"""

import os
import shlex
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bandit_py.system import disk
from bandit_py.system.workspace.checkout import exact_pattern
from bandit_py.system.workspace.checkout_paths import PathRedirector, version

_PACKAGE_FOLDERS = {".venv", "venv", "node_modules"}


def search_path(entries: Sequence[str], originals: PathRedirector) -> list[str]:
    """Return the workspace's PATH for the user's `entries`, and write the launchers on it."""
    expanded = [os.path.expanduser(entry) for entry in entries]  # noqa: PTH111
    folders = [Path(entry) for entry in expanded if entry.startswith("/")]
    moved = {folder: to for folder in folders if (to := originals.counterpart(folder))}
    staying = []
    for entry in expanded:
        if Path(entry) in moved:
            continue
        if entry.startswith("/") and (build := _own_build(Path(entry), originals)):
            staying.append(str(build))
        staying.append(entry)
    launchers = originals.workspace.folder / "launchers" / "bin"
    scripts = _launcher_scripts(folders, moved, staying, originals)
    _write_launchers(launchers, scripts)
    first = [str(launchers)] if scripts else []
    return [*first, *staying, *map(str, moved.values())]


def searchable(entries: Sequence[str]) -> list[str]:
    """Return the entries of a PATH, less the folders that the user cannot enter.

    With one of those, a missing program is reported as a forbidden one. A missing folder stays,
    since a build may make it.
    """
    return [entry for entry in entries if _is_searchable(entry)]


def _is_searchable(folder: str) -> bool:
    """Tell whether looking for a program in `folder` can succeed, now or once it is made."""
    try:
        os.stat(f"{folder}/.")  # noqa: PTH116
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return True


def _launcher_scripts(
    folders: Sequence[Path],
    moved: Collection[Path],
    staying: Sequence[str],
    originals: PathRedirector,
) -> dict[str, str]:
    """Return a shell script, by name, for each program that the new PATH would find wrongly.

    Of the user's `folders`, those in `moved` go to the end of PATH, after those in `staying`.
    """
    scripts = {}
    for folder in folders:
        for program in _candidates(folder, originals):
            if shutil.which(program.name, path=os.pathsep.join(map(str, folders))) != str(program):
                continue
            if own := originals.counterpart(program):
                if shutil.which(program.name, path=os.pathsep.join(staying)):
                    scripts[program.name] = _exec_line(own)
            elif folder in moved or not originals.locate(folder.resolve()):
                scripts[program.name] = _prefer_own_build(program, originals)
    return scripts


def _write_launchers(folder: Path, scripts: Mapping[str, str]) -> None:
    """Replace the contents of `folder` with these scripts, as executable files."""
    disk.remove(folder)
    for name, script in scripts.items():
        folder.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(f"#!/bin/sh\n{script}\n"))
        (folder / name).chmod(0o755)


def _own_build(path: Path, originals: PathRedirector) -> Path | None:
    """Return the workspace's place for a build output at `path` in the user's checkout.

    Return None for any other path, for installed packages, and if the card committed a file there.
    """
    place = originals.locate(Path(os.path.realpath(path)))
    if place is None or not _PACKAGE_FOLDERS.isdisjoint(place[1].parts):
        return None
    files = originals.workspace.files
    _, name = place
    is_committed = files.exists and files.tracked([exact_pattern(str(name))])
    if is_committed or not disk.is_direct(files.path, str(name)):
        return None
    return files.path / name


def _prefer_own_build(program: Path, originals: PathRedirector) -> str:
    """Return a script that prefers the workspace's build of a program to the user's."""
    if build := _own_build(program, originals):
        return f"[ -x {shlex.quote(str(build))} ] && {_exec_line(build)}\n{_exec_line(program)}"
    return _exec_line(program)


def _exec_line(program: Path) -> str:
    """Return a line of shell that runs `program` with the script's own arguments."""
    return f'exec {shlex.quote(str(program))} "$@"'


def _candidates(folder: Path, originals: PathRedirector) -> Iterator[Path]:
    """List the entries of `folder` that lie in a checkout, or are links into one."""
    tops = tuple(f"{checkout}/" for checkout in originals.checkouts)
    for name in _leading_into(tops, os.path.realpath(folder), version(folder)):
        yield folder / name


@lru_cache(maxsize=256)
def _leading_into(tops: tuple[str, ...], folder: str, version: object) -> list[str]:
    """Return the names in `folder` that lie under, or link into, one of the folders `tops`.

    `version` is only the cache's key.
    """
    names = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            is_link_inside = entry.is_symlink() and os.path.realpath(entry).startswith(tops)
            if is_link_inside or entry.path.startswith(tops):
                names.append(entry.name)
    return names

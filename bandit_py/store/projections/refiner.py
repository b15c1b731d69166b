"""Writes the refiner's edits from the log to the serfs' files, and reads their history."""

from codecs import BOM_UTF8
from collections.abc import Callable, Iterator

from bandit_py.core import events as e
from bandit_py.core.refiner.edits import RefinerEdit
from bandit_py.core.state import State
from bandit_py.store.blobs import Blobs, digest
from bandit_py.store.files import read_file, write_file
from bandit_py.store.log import Log, parse_event
from bandit_py.store.paths import ProjectPaths


def write_refiner_edits(
    project: ProjectPaths, blobs: Blobs, state: State, warn: Callable[[str], None]
) -> bool:
    """Write the files that the refiner's logged edits change, and tell whether that worked.

    It is safe to repeat after a crash. A file that a person has changed since is left alone.
    """
    try:
        for name, stale in state.refiner.unwritten.items():
            path = project.home / name
            blob = state.files.get(name)
            if _digest_on_disk(project, name) not in (stale, None):
                continue
            if blob is None:
                path.unlink(missing_ok=True)
            elif (content := blobs.get(blob)) is not None:
                write_file(path, content, durable=True)
    except OSError as error:
        warn(f"The refiner's change holds, but its files are behind the log for now: {error}.")
        return False
    return True


def why_unsafe(project: ProjectPaths, state: State, name: str) -> str | None:
    """Return why writing `.bandit/NAME` would reach elsewhere or lose unlogged text, or None."""
    path = project.home / name
    if path.resolve() != project.home.resolve() / name or path.is_dir():
        return f"{name} is a folder or lies behind a link"
    if _digest_on_disk(project, name) != state.files.get(name):
        return f"{name} holds a key or cannot be read"
    return None


def refiner_events(project: ProjectPaths) -> Iterator[e.RefinerPassed | e.RefinerRuled]:
    """Yield the refiner's passes and rulings from the whole log. The lock must be held.

    For speed, it parses only the lines that can be one.
    """
    for path in Log(project.events).files():
        with path.open("rb") as file:
            for line in (line for line in file if b'"refiner.' in line):
                event = parse_event(line.removeprefix(BOM_UTF8))
                if isinstance(event, e.RefinerPassed | e.RefinerRuled):
                    yield event


def all_edits(project: ProjectPaths) -> dict[int, RefinerEdit]:
    """Return every edit that the refiner ever made, by id, each with its latest status."""
    edits: dict[int, RefinerEdit] = {}
    for event in refiner_events(project):
        if isinstance(event, e.RefinerPassed):
            edits |= {edit.id: edit for edit in event.edits}
        else:
            edits[event.edit.id] = event.edit
    return edits


def _digest_on_disk(project: ProjectPaths, name: str) -> str | None:
    """Return the hash of the file `.bandit/NAME`, or None if it is missing."""
    content = read_file(project.home / name)
    return None if content is None else digest(content)

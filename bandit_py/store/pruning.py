"""Keeps the daemon's own leftovers in `.bandit` and `.git/factory` within their bounds."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bandit_py.core.state import State
from bandit_py.store.blobs import digest
from bandit_py.store.paths import ProjectPaths

MAX_OUTPUT_BYTES = 10_000_000
KEPT_OUTPUT_BYTES = 1_000_000
MAX_LEFTOVER_SECONDS = 24 * 3600


def hook_position_file(project: ProjectPaths, command: str) -> Path:
    """Return the file that says how far the hook with this command has followed the log."""
    return project.private_dir / "hooks" / digest(command.encode())[:16]


def prune(project: ProjectPaths, state: State) -> None:
    """Shorten the daemon's output, and delete the leftovers that are over a day old."""
    with suppress(OSError):
        _shorten(project.daemon_output)
    for path in _leftovers(project, state):
        with suppress(OSError):
            if path.stat().st_mtime < time.time() - MAX_LEFTOVER_SECONDS:
                path.unlink()


def _leftovers(project: ProjectPaths, state: State) -> Iterator[Path]:
    """Yield the transcripts of ended turns, the positions of removed hooks, and stray drafts."""
    running = {card.step.token for card in state.open_cards() if card.step} | state.errands.keys()
    yield from (path for path in project.live.glob("*") if path.name not in running)
    commands = {command for each in state.settings.hooks.values() for command in each}
    in_use = {hook_position_file(project, command) for command in commands}
    yield from set(project.private_dir.glob("hooks/*")) - in_use
    # A process that is killed while it writes a file leaves its draft.
    for top in (project.home, project.private_dir):
        for pattern in (".draft-*", "events/.draft-*", "blobs/*/.draft-*"):
            yield from top.glob(pattern)


def _shorten(path: Path) -> None:
    """Keep the end of the file, in place, since the daemon has it open for appending."""
    size = path.stat().st_size
    if size > MAX_OUTPUT_BYTES:
        with path.open("r+b") as file:
            file.seek(size - KEPT_OUTPUT_BYTES)
            file.readline()
            end = file.read()
            file.seek(0)
            file.write(end)
            file.truncate()

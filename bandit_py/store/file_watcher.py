"""Waits for the project's files to change."""

import threading
from collections.abc import Iterator
from pathlib import Path

import watchfiles

# The step is a trade: a shorter one wakes sooner, and costs more while idle.
STEP_MS = 20
DEBOUNCE_MS = 50


def changes(
    folders: list[Path], stop: threading.Event, timeout_seconds: float, step_ms: int = STEP_MS
) -> Iterator[bool]:
    """Yield True after a change in one of the folders, and False after each quiet timeout."""
    while not stop.is_set():
        pause_seconds = STEP_MS / 1000
        try:
            inodes = _inodes(folders)
            for changed in watchfiles.watch(
                *folders,
                watch_filter=None,
                recursive=False,
                step=step_ms,
                debounce=DEBOUNCE_MS,
                stop_event=stop,
                rust_timeout=int(timeout_seconds * 1000),
                yield_on_timeout=True,
            ):
                yield bool(changed)
                # A watch dies with its folder, as after `git clean`.
                if _inodes(folders) != inodes or _was_deleted(folders, changed):
                    break
        except FileNotFoundError:
            pass
        except (OSError, RuntimeError):
            # The system's watches are used up, so it goes by the clock.
            pause_seconds = timeout_seconds
        if not stop.wait(pause_seconds):
            yield True


def _was_deleted(folders: list[Path], changed: set[tuple[watchfiles.Change, str]]) -> bool:
    """Tell whether one of the watched folders itself is among the deleted paths."""
    return any((watchfiles.Change.deleted, str(folder)) in changed for folder in folders)


def _inodes(folders: list[Path]) -> list[int | None]:
    """Return each folder's inode, or None if it is missing. A folder made anew has another."""
    return [folder.stat().st_ino if folder.exists() else None for folder in folders]

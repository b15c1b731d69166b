"""Reads and writes for an agent. This runs outside its sandbox, so it keeps to the workspace."""

import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

MAX_FILE_BYTES = 16 * 1024 * 1024


def read(workspace: Path, path: str, first_line: int, line_count: int | None) -> str:
    """Return `line_count` lines (None for all) of a workspace file, from line `first_line`."""
    with _open(workspace, path, is_writing=False) as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is over {MAX_FILE_BYTES:,} bytes")
    return b"".join(BytesIO(content).readlines()[first_line - 1 :][:line_count]).decode()


def write(workspace: Path, path: str, content: str) -> None:
    """Create or replace a file in the workspace, with any missing folders."""
    with _open(workspace, path, is_writing=True) as file:
        file.truncate()
        file.write(content.encode())


def is_writable(workspace: Path, path: str) -> bool:
    """Tell whether the path is inside the workspace and outside `.git`."""
    with suppress(OSError, ValueError):
        return bool(_checked_parts(workspace, path, is_writing=True))
    return False


def _checked_parts(workspace: Path, path: str, is_writing: bool) -> tuple[str, ...]:
    """Return the parts of the path's real location, relative to the workspace.

    Raises PermissionError if it is outside the workspace, or for a write inside `.git`.
    """
    root = workspace.resolve()
    target = Path(os.path.realpath(workspace / path))
    if root not in target.parents:
        raise PermissionError("it is outside the workspace")
    parts = target.relative_to(root).parts
    if is_writing and ".git" in map(str.lower, parts):
        raise PermissionError("it belongs to git")
    return parts


@contextmanager
def _open(workspace: Path, path: str, is_writing: bool) -> Iterator[BinaryIO]:
    """Open a regular file in the workspace, following no link on the way down.

    The agent may have made a link since the path was checked.
    """
    *folders, name = _checked_parts(workspace, path, is_writing)
    with ExitStack() as stack:

        def enter(name: str | Path, flags: int, folder: int | None) -> int:
            """Open `name` in `folder` without following a link, and return its descriptor."""
            descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
            stack.callback(os.close, descriptor)
            return descriptor

        folder = enter(workspace.resolve(), os.O_DIRECTORY, None)
        for folder_name in folders:
            if is_writing:
                with suppress(FileExistsError):
                    os.mkdir(folder_name, dir_fd=folder)
            folder = enter(folder_name, os.O_DIRECTORY, folder)
        file = enter(name, os.O_WRONLY | os.O_CREAT if is_writing else os.O_RDONLY, folder)
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise ValueError("it is not a plain file")
        yield stack.enter_context(open(file, "wb" if is_writing else "rb", closefd=False))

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
    with _open(workspace, path, is_writing=False) as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(f"it is over {MAX_FILE_BYTES:,} bytes")
    return b"".join(BytesIO(content).readlines()[first_line - 1 :][:line_count]).decode()


def write(workspace: Path, path: str, content: str) -> None:
    with _open(workspace, path, is_writing=True) as file:
        file.truncate()
        file.write(content.encode())


def is_writable(workspace: Path, path: str) -> bool:
    with suppress(OSError, ValueError):
        return bool(_steps(workspace, path, is_writing=True))
    return False


def _steps(workspace: Path, path: str, is_writing: bool) -> tuple[str, ...]:
    root, target = workspace.resolve(), Path(os.path.realpath(workspace / path))
    if root not in target.parents:
        raise PermissionError("it is outside the workspace")
    steps = target.relative_to(root).parts
    if is_writing and ".git" in map(str.lower, steps):
        raise PermissionError("it belongs to git")
    return steps


@contextmanager
def _open(workspace: Path, path: str, is_writing: bool) -> Iterator[BinaryIO]:
    """Follows no link on the way down: the agent may have made one since the path was checked."""
    *folders, name = _steps(workspace, path, is_writing)
    with ExitStack() as stack:

        def enter(name: str | Path, flags: int, folder: int | None) -> int:
            descriptor = os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666, dir_fd=folder)
            stack.callback(os.close, descriptor)
            return descriptor

        folder = enter(workspace.resolve(), os.O_DIRECTORY, None)
        for step in folders:
            if is_writing:
                with suppress(FileExistsError):
                    os.mkdir(step, dir_fd=folder)
            folder = enter(step, os.O_DIRECTORY, folder)
        file = enter(name, os.O_WRONLY | os.O_CREAT if is_writing else os.O_RDONLY, folder)
        if not stat.S_ISREG(os.fstat(file).st_mode):
            raise ValueError("it is not a plain file")
        yield stack.enter_context(open(file, "wb" if is_writing else "rb", closefd=False))

"""Reads many blobs with one git process, a bounded piece at a time."""

import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import IO, NamedTuple

from bandit_py.system.git.repository import Git, GitError, log_git_command

PIECE_BYTES = 500_000
OVERLAP_BYTES = 20_000  # Any text up to this length is whole in one of the pieces.


class Piece(NamedTuple):
    """A part of a blob, with the number of line ends that come before it."""

    blob: str
    lines_before: int
    content: bytes
    is_first: bool
    is_last: bool

    def may_cut(self, text: bytes) -> bool:
        """Tell whether `text` lies at an edge of the piece beyond which the blob goes on."""
        if not self.is_first and self.content.startswith(text):
            return True
        return not self.is_last and self.content.endswith(text)


def read_in_pieces(git: Git, blobs: Sequence[str]) -> Iterator[Piece]:
    """Yield the content of each blob in overlapping pieces. Raise `GitError` if one is missing."""
    if not blobs:
        return
    args = ["cat-file", "--batch"]
    began = time.monotonic()
    # From a file, since git stops reading a pipe while its own output waits to be read.
    with tempfile.TemporaryFile() as names:
        names.write("".join(f"{blob}\n" for blob in blobs).encode())
        names.seek(0)
        with subprocess.Popen(
            ["git", *args],
            cwd=git.root,
            env=git.env,
            stdin=names,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        ) as process:
            assert process.stdout
            for blob in blobs:
                yield from _read_blob(process.stdout, blob)
    log_git_command(args, git.root, process.returncode, began)


def _read_blob(output: IO[bytes], blob: str) -> Iterator[Piece]:
    """Yield the pieces of the next blob in the output of `git cat-file --batch`."""
    size = output.readline().strip().rpartition(b" ")[2]
    if not size.isdigit():
        raise GitError(f"git no longer has the file content {blob[:8]}.")
    lines_before = 0
    overlap = b""
    for start in range(0, int(size), PIECE_BYTES):
        content = overlap + output.read(min(PIECE_BYTES, int(size) - start))
        yield Piece(blob, lines_before, content, start == 0, start + PIECE_BYTES >= int(size))
        overlap = content[-OVERLAP_BYTES:]
        lines_before += content.count(b"\n") - overlap.count(b"\n")
    if output.read(1) != b"\n":
        raise GitError(f"git could not read all of the file content {blob[:8]}.")

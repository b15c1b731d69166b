"""Merges three versions of one file's content."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from bandit_py.system.git.repository import Git

_MOST_CONFLICTS = 127  # `git merge-file` exits with their number, or with more if it fails.


def merge_file(git: Git, versions: Sequence[bytes], *options: str) -> bytes | None:
    """Merge our, the base's and their version, in that order. Return None for a binary file.

    A conflict shows the base's lines too. `options` go to `git merge-file`.
    """
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("ours", "base", "theirs")]
        for file, content in zip(files, versions, strict=True):
            file.write_bytes(content)
        # Without `--diff3`, git would keep the lines that two additions share only once.
        done = git.attempt("merge-file", "--stdout", "--diff3", *options, *map(str, files))
    return done.stdout if 0 <= done.returncode <= _MOST_CONFLICTS else None

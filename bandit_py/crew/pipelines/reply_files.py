"""Reads files out of a reply. They lie between marker lines, since documents hold fences."""

import re
import textwrap
from collections.abc import Sequence

from bandit_py.core.errors import FactoryError
from bandit_py.crew.pipelines.source_hashes import split_stamp

MAX_DOCUMENT_CHARACTERS = 200_000
_MARKER = re.compile(
    r"(?im)^[ *`#]{0,9}={3,9} ?(?:FILE: ?`?(\S+?)`?|END\b[^=\n]{0,200}) ?={3,9}[ *`]{0,9}$"
)
# A harness leaves this where it has cut the reply.
_GAP = re.compile(r"(?m)^\[\.\.\. ([\d,]+) bytes left out \.\.\.\]$")
_WRAPPED = re.compile(r"(`{3,})(?:md|markdown|dbml|ya?ml|proto\w*)?\n(.*)\n\1", re.DOTALL | re.I)


def read_files(reply: str, paths: Sequence[str]) -> dict[str, str]:
    """Return the files between a reply's `=== FILE: … ===` lines, by path.

    Raises `FactoryError` if the first of `paths` is missing, or a file is cut off or not in
    `paths`.
    """
    known = {name.lower(): path for path in paths for name in (path, path.rpartition("/")[2])}
    parts = _MARKER.split(reply.replace("\r\n", "\n"))
    names = parts[1::2]
    files = {}
    for number, (name, text) in enumerate(zip(names, parts[2::2], strict=True), 1):
        if name is None:
            continue
        path = known.get(name.lower().rpartition("/")[2])
        if not path:
            raise FactoryError(f"You may not write {name}, only: {', '.join(paths)}.")
        if number == len(names):
            raise FactoryError(f"{name} is cut off: no line `=== END ===` follows it.")
        files[path] = _clean_document(path, text)
    if paths[0] not in files:
        raise FactoryError(f"There is no line `=== FILE: {paths[0]} ===` in the reply.")
    return files


def _clean_document(path: str, text: str) -> str:
    """Return a file's text without indent, outer fence or stamp.

    Raises `FactoryError` if it is cut off, empty or too long.
    """
    if gap := _GAP.search(text):
        raise FactoryError(f"The reply is {gap[1]} bytes too long to arrive whole. Shorten {path}.")
    text = textwrap.dedent(text).strip()
    if wrapped := _WRAPPED.fullmatch(text):  # No document starts with a fence of its own.
        text = wrapped[2]
    text, _ = split_stamp(text.replace("\0", ""))
    if not text:
        raise FactoryError(f"{path} is empty.")
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        raise FactoryError(
            f"{path} has {len(text):,} characters, over {MAX_DOCUMENT_CHARACTERS:,}. Shorten it."
        )
    return text

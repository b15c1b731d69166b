"""Writes and reads a document's stamp: a first line with the hashes of what it was written from."""

import hashlib
import json
import re
from collections.abc import Mapping

HASH_CHARACTERS = 12
Stamp = Mapping[str, str]
# Not only at the top, since a person or a tool may put a title or a block above it.
_STAMP = re.compile(r"(?m)^(?:<!--|//) factory inputs: (\{.*\})(?: -->)?[ \t]*(?:\n+|\Z)")


def with_stamp(text: str, stamp: Stamp, path: str) -> str:
    """Return the text with a first line that holds the stamp, as a comment that suits `path`."""
    hashes = json.dumps(dict(stamp), sort_keys=True).replace(">", "\\u003e")
    form = "<!-- factory inputs: {} -->" if path.endswith(".md") else "// factory inputs: {}"
    return f"{form.format(hashes)}\n\n{text.strip()}\n"


def split_stamp(text: str) -> tuple[str, Stamp | None]:
    """Return the text without its stamp and with plain line ends, and the stamp.

    The stamp is None if there is none, and empty if it cannot be read.
    """
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    found = _STAMP.search(text)
    body = _STAMP.sub("", text).strip()
    if not found:
        return body, None
    try:
        return body, json.loads(found[1])
    except (ValueError, RecursionError):
        return body, {}


def short_hash(content: str | bytes) -> str:
    """Return the first characters of the content's SHA-256, in hexadecimal."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:HASH_CHARACTERS]


def changed_since(stamp: Stamp, now: Stamp) -> list[str]:
    """Return the names of the inputs that were added, removed or changed between two stamps."""
    return sorted(name for name in {*stamp, *now} if stamp.get(name) != now.get(name))

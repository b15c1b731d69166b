"""A document's first line holds the hashes of what it was written from."""

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress

HASH_CHARACTERS = 12
Stamp = Mapping[str, str]
# Not only at the top, since a person or a tool may put a title or a block above it.
_STAMP = re.compile(r"(?m)^(?:<!--|//) factory inputs: (\{.*\})(?: -->)?[ \t]*(?:\n+|\Z)")


def stamped(text: str, stamp: Stamp, path: str) -> str:
    hashes = json.dumps(dict(stamp), sort_keys=True).replace(">", "\\u003e")
    form = "<!-- factory inputs: {} -->" if path.endswith(".md") else "// factory inputs: {}"
    return f"{form.format(hashes)}\n\n{text.strip()}\n"


def unstamped(text: str) -> tuple[str, Stamp | None]:
    """The text in a form that no editor's line ends change, and its stamp if it has one."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    found = _STAMP.search(text)
    body = _STAMP.sub("", text).strip()
    with suppress(ValueError, RecursionError):
        return body, found and json.loads(found[1])
    return body, {}


def short_hash(content: str | bytes) -> str:
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:HASH_CHARACTERS]


def changed_since(stamp: Stamp, now: Stamp) -> list[str]:
    return sorted(name for name in {*stamp, *now} if stamp.get(name) != now.get(name))

"""Sets or removes one key in JSON with comments, and keeps every other character."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

# A string or a comment that never ends is passed over whole, or each later start would scan again.
_STRING = r'"(?:[^"\\]|\\.)*+"?'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*.*?\*/)|/\*.*", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_TOKEN = re.compile(r"[^\s,:]")


class _Member(NamedTuple):
    """The offsets in the text of one key, and of the start and end of its value."""

    key_start: int
    start: int
    end: int


def loads(text: str) -> Any:
    """Parse JSON that may have comments and trailing commas."""
    return json.loads(_as_strict_json(text))


def put(text: str, keys: Sequence[str], value: object) -> str:
    """Return `text` with `value` set at the nested path `keys`, creating objects as needed."""
    plain = _as_strict_json(text)
    start = plain.index("{")
    indent = next(iter(re.findall(r'(?m)^([ \t]+)"', plain)), "  ")

    def written(depth: int) -> str:
        """Return the value as JSON, indented for this depth of nesting."""
        return json.dumps(value, indent=indent, ensure_ascii=False).replace(
            "\n", "\n" + indent * depth
        )

    for depth, key in enumerate(keys, 1):
        members = _members(plain, start)
        if key not in members:
            for inner in reversed(keys[depth:]):
                value = {inner: value}
            ending = "," if members else "\n" + indent * (depth - 1)
            added = f"\n{indent * depth}{json.dumps(key)}: {written(depth)}{ending}"
            return text[: start + 1] + added + text[start + 1 :]
        _, start, end = members[key]
    return text[:start] + written(len(keys)) + text[end:]


def drop(text: str, keys: Sequence[str]) -> str:
    """Return `text` without the key at the nested path `keys`.

    An object that this leaves with no key and no comment is removed too.
    """
    plain = _as_strict_json(text)
    bare = _blank(_COMMENT, text)
    start = plain.index("{")
    for key in keys:
        opening = start
        members = _members(plain, opening)
        key_start, start, end = members[key]
    space = len(text[:key_start].rstrip())
    is_after_comment = bare[space - 1] != text[space - 1]
    following = re.compile(r"\s*,").match(bare, end)
    earlier = [member.end for member in members.values() if member.end < start]
    head = text[:key_start] if is_after_comment else text[:space]
    tail = text[end:]
    if following:
        tail = text[end : following.end() - 1] + text[following.end() :]
    elif earlier:
        comma = bare.index(",", max(earlier))
        head = head[:comma] + head[comma + 1 :]
    if len(head) > opening + 1 or not tail.lstrip().startswith("}"):
        return head + tail
    return drop(head + tail, keys[:-1]) if len(keys) > 1 else head + tail.lstrip()


def _members(plain: str, opening: int) -> dict[str, _Member]:
    """Return the position of each member of the object whose brace is at `opening`, by key."""

    def skip(index: int) -> int:
        """Return the next offset from `index` that is no space, comma or colon."""
        return next(_TOKEN.finditer(plain, index)).start()

    members = {}
    decoder = json.JSONDecoder()
    key_start = skip(opening + 1)
    while plain[key_start] != "}":
        key, after_key = decoder.raw_decode(plain, key_start)
        start = skip(after_key)
        _, end = decoder.raw_decode(plain, start)
        members[key] = _Member(key_start, start, end)
        key_start = skip(end)
    return members


def _as_strict_json(text: str) -> str:
    """Return `text` with comments and trailing commas turned to spaces, so that offsets hold."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Replace with spaces each match of `pattern` in which its first group took part."""
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)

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
    key_start: int
    start: int
    end: int


def loads(text: str) -> Any:
    return json.loads(_plain(text))


def put(text: str, keys: Sequence[str], value: object) -> str:
    plain = _plain(text)
    start = plain.index("{")
    step = next(iter(re.findall(r'(?m)^([ \t]+)"', plain)), "  ")

    def written(depth: int) -> str:
        return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", "\n" + step * depth)

    for depth, key in enumerate(keys, 1):
        members = _members(plain, start)
        if key not in members:
            for inner in reversed(keys[depth:]):
                value = {inner: value}
            ending = "," if members else "\n" + step * (depth - 1)
            added = f"\n{step * depth}{json.dumps(key)}: {written(depth)}{ending}"
            return text[: start + 1] + added + text[start + 1 :]
        _, start, end = members[key]
    return text[:start] + written(len(keys)) + text[end:]


def drop(text: str, keys: Sequence[str]) -> str:
    """An object that this leaves with no key and no comment goes too."""
    plain, bare = _plain(text), _blank(_COMMENT, text)
    opening = start = plain.index("{")
    for key in keys:
        members = _members(plain, opening := start)
        key_start, start, end = members[key]
    space = len(text[:key_start].rstrip())
    is_after_comment = bare[space - 1] != text[space - 1]
    following = re.compile(r"\s*,").match(bare, end)
    earlier = [member.end for member in members.values() if member.end < start]
    head, tail = text[: key_start if is_after_comment else space], text[end:]
    if following:
        tail = text[end : following.end() - 1] + text[following.end() :]
    elif earlier:
        comma = bare.index(",", max(earlier))
        head = head[:comma] + head[comma + 1 :]
    if len(head) > opening + 1 or not tail.lstrip().startswith("}"):
        return head + tail
    return drop(head + tail, keys[:-1]) if len(keys) > 1 else head + tail.lstrip()


def _members(plain: str, opening: int) -> dict[str, _Member]:
    def skip(index: int) -> int:
        return next(_TOKEN.finditer(plain, index)).start()

    members, read, end = {}, json.JSONDecoder().raw_decode, opening + 1
    while plain[key_start := skip(end)] != "}":
        key, after = read(plain, key_start)
        end = read(plain, start := skip(after))[1]
        members[key] = _Member(key_start, start, end)
    return members


def _plain(text: str) -> str:
    """Strict JSON of the same length."""
    return _blank(_TRAILING_COMMA, _blank(_COMMENT, text))


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)

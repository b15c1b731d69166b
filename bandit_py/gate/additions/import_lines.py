"""Joins the names that two versions of a file added to the same one-line import."""

import re

_NAMES = r"(?P<names>[\w$]+(?:, [\w$]+)*)"
_IMPORTS = (
    re.compile(rf"(?P<start>from [\w.]+ import ){_NAMES}(?P<end>\s*)"),
    re.compile(rf"(?P<start>import (?:type )?\{{ ?){_NAMES}(?P<end> ?\}} from \S+\s*)"),
)


def with_joined_imports(base: str, one: str, other: str) -> tuple[str, str, str]:
    """Return the three versions, where an import that only gained names has them all in each.

    So a merge by lines sees no change in that line.
    """
    versions = [text.split("\n") for text in (base, one, other)]
    for old in filter(None, map(_read_import, list(versions[0]))):
        found = [_widened(old, lines) for lines in versions]
        if any(len(each) != 1 for each in found):
            continue
        places = [each[0] for each in found]
        names = _joined(places[1][1], places[2][1])
        for lines, (number, _) in zip(versions, places, strict=True):
            lines[number] = old["start"] + ", ".join(names) + old["end"]
    base, one, other = map("\n".join, versions)
    return base, one, other


def _read_import(line: str) -> re.Match[str] | None:
    """Return the parts of a line that imports plain names, or None for any other line."""
    return next(filter(None, (pattern.fullmatch(line) for pattern in _IMPORTS)), None)


def _widened(old: re.Match[str], lines: list[str]) -> list[tuple[int, list[str]]]:
    """Return the number and the names of each line that is the old import, perhaps with more."""
    found = []
    for number, line in enumerate(lines):
        if line.startswith(old["start"]) and (new := old.re.fullmatch(line)):
            names = new["names"].split(", ")
            if new["end"] == old["end"] and set(old["names"].split(", ")) <= set(names):
                found.append((number, names))
    return found


def _joined(first: list[str], second: list[str]) -> list[str]:
    """Return the names of both lists once, sorted if both lists were."""
    names = list(dict.fromkeys(first + second))
    if len(names) in (len(first), len(second)):
        return max(first, second, key=len)
    for key in (str, str.casefold):
        if all(each == sorted(each, key=key) for each in (first, second)):
            return sorted(names, key=key)
    return names

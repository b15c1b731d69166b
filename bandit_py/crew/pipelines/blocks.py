"""Finds the tagged blocks that other tools keep in AGENTS.md and its like."""

import re
from bisect import bisect_left
from collections import defaultdict

from bandit_py.crew.pipelines.markdown import fenced_lines

_ELEMENT = re.compile(r"<([A-Za-z][\w:.-]*)(?: [^<>]*)?>")
_COMMENT = re.compile(r"<!--.{1,300}-->")
_START = re.compile(r"(?i)(?<![a-z])(?:begin|start)(?![a-z])")
_END = re.compile(r"(?i)(?<![a-z])end(?![a-z])")
_COMMENTS = "<!--"  # No tag has this name.
# Layout, which a person writes by hand.
_HTML = frozenset({"a", "center", "details", "div", "p", "picture", "pre", "table", "ul", "ol"})


def split_blocks(text: str) -> tuple[str, list[str]]:
    """The text outside the blocks, and each block whole."""
    lines = text.split("\n")
    fenced = fenced_lines(text)
    rest = []
    blocks = []
    number = 0
    closers = _closers(lines)
    while number < len(lines):
        if number in fenced or (last := _last_line(lines, number, closers)) is None:
            rest.append(lines[last := number])
        else:
            blocks.append("\n".join(lines[number : last + 1]))
        number = last + 1
    return "\n".join(rest).strip(), blocks


def _closers(lines: list[str]) -> dict[str, list[int]]:
    """By name, so that a mark which is never closed costs no search through the rest."""
    found = defaultdict(list)
    for number, line in enumerate(map(str.strip, lines)):
        if _COMMENT.fullmatch(line) and _END.search(line):
            found[_COMMENTS].append(number)
        elif "</" in line and line.endswith(">"):
            found[line[line.rindex("</") + 2 : -1]].append(number)
    return found


def _last_line(lines: list[str], first: int, closers: dict[str, list[int]]) -> int | None:
    line = lines[first].rstrip()
    if (tag := _ELEMENT.match(line)) and tag[1].lower() not in _HTML:
        ends = closers[tag[1]]
        return ends[at] if (at := bisect_left(ends, first)) < len(ends) else None
    if _COMMENT.fullmatch(line) and _START.search(line):
        return next((n for n in closers[_COMMENTS] if n > first and _names(lines[n], line)), None)
    return None


def _names(end: str, start: str) -> bool:
    """An opening mark may say more than its closing one, such as a version."""
    return set(re.findall(r"\w+", _END.sub("", end))) <= set(re.findall(r"\w+", start))

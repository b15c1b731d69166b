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
    """Return the text outside the tagged blocks, and a list of the blocks with their tags."""
    lines = text.split("\n")
    fenced = fenced_lines(text)
    closing_lines = _closing_lines(lines)
    rest = []
    blocks = []
    number = 0
    while number < len(lines):
        last = None if number in fenced else _last_line(lines, number, closing_lines)
        if last is None:
            rest.append(lines[number])
            number += 1
        else:
            blocks.append("\n".join(lines[number : last + 1]))
            number = last + 1
    return "\n".join(rest).strip(), blocks


def _closing_lines(lines: list[str]) -> dict[str, list[int]]:
    """Return the numbers of the lines that may close a block, by the name of its tag.

    With this index, a tag that is never closed costs no search through the rest.
    """
    found = defaultdict(list)
    for number, line in enumerate(map(str.strip, lines)):
        if _COMMENT.fullmatch(line) and _END.search(line):
            found[_COMMENTS].append(number)
        elif "</" in line and line.endswith(">"):
            found[line[line.rindex("</") + 2 : -1]].append(number)
    return found


def _last_line(lines: list[str], first: int, closing_lines: dict[str, list[int]]) -> int | None:
    """Return the number of the line that closes a block opened at line `first`, or None."""
    line = lines[first].rstrip()
    tag = _ELEMENT.match(line)
    if tag and tag[1].lower() not in _HTML:
        ends = closing_lines[tag[1]]
        index = bisect_left(ends, first)
        return ends[index] if index < len(ends) else None
    if _COMMENT.fullmatch(line) and _START.search(line):
        later = (number for number in closing_lines[_COMMENTS] if number > first)
        return next((number for number in later if _closes(lines[number], line)), None)
    return None


def _closes(end: str, start: str) -> bool:
    """Tell whether the comment `end` closes the block that the comment `start` opened.

    An opening mark may say more than its closing one, such as a version.
    """
    return set(re.findall(r"\w+", _END.sub("", end))) <= set(re.findall(r"\w+", start))

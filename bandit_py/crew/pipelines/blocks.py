"""Finds the tagged blocks that other tools keep in AGENTS.md and its like."""

import re

from bandit_py.crew.pipelines.markdown import fenced_lines

_ELEMENT = re.compile(r"<([A-Za-z][\w:.-]*)(?: [^<>]*)?>")
_COMMENT = re.compile(r"<!--.{1,300}-->")
_START = re.compile(r"(?i)(?<![a-z])(?:begin|start)(?![a-z])")
_END = re.compile(r"(?i)(?<![a-z])end(?![a-z])")
# Layout, which a person writes by hand.
_HTML = frozenset({"a", "center", "details", "div", "p", "picture", "pre", "table", "ul", "ol"})


def split_blocks(text: str) -> tuple[str, list[str]]:
    """The text outside the blocks, and each block whole."""
    lines, fenced = text.split("\n"), fenced_lines(text)
    rest, blocks, number = [], [], 0
    while number < len(lines):
        if number in fenced or (last := _last_line(lines, number)) is None:
            rest.append(lines[last := number])
        else:
            blocks.append("\n".join(lines[number : last + 1]))
        number = last + 1
    return "\n".join(rest).strip(), blocks


def _last_line(lines: list[str], first: int) -> int | None:
    line, later = lines[first].rstrip(), range(first, len(lines))
    if (tag := _ELEMENT.match(line)) and tag[1].lower() not in _HTML:
        return next((n for n in later if lines[n].rstrip().endswith(f"</{tag[1]}>")), None)
    if _COMMENT.fullmatch(line) and _START.search(line):
        ends = (n for n in later[1:] if _COMMENT.fullmatch(lines[n].strip()))
        return next((n for n in ends if _END.search(lines[n]) and _names(lines[n], line)), None)
    return None


def _names(end: str, start: str) -> bool:
    """An opening mark may say more than its closing one, such as a version."""
    return set(re.findall(r"\w+", _END.sub("", end))) <= set(re.findall(r"\w+", start))

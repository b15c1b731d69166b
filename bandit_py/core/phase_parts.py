"""Finds the criteria, checks and dependencies within one phase. `phases.py` gives the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from bandit_py.core.cardfile import SECTIONS, as_script, list_items, uncode
from bandit_py.core.errors import FactoryError

_LISTS = ("bullet_list", "ordered_list")
_TASK = re.compile(r"\[[ xX]\]\s+(?:\*\*Task:?\*\*:?\s*)?(.+)", re.DOTALL)
_CHECK = re.compile(r"[*_]{0,2}checks?[*_]{0,2}:[*_]{0,2}\s*(`.+`)\s*", re.IGNORECASE)
_DEPENDS = re.compile(
    r"(?:^|[·|]\s)[*_]{0,2}depends on[*_]{0,2}:[*_]{0,2}[ \t]*(.*)", re.IGNORECASE | re.MULTILINE
)
_NOTHING = re.compile(r"(?:none|nothing|n/a)\b", re.IGNORECASE)
_NUMBER = r"(?:phases?\s*)?([0-9]{1,6})(?:\.[0-9]+)*(?!\w)"
_SPAN = re.compile(
    rf"(?:[\s,;&+]|and\b)*{_NUMBER}(?:\s*(?:[-–]|to)\s*{_NUMBER})?(?:\s*\([^()]*\))?", re.IGNORECASE
)


@dataclass
class Parts:
    accept: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    after: list[int] | None = None  # None: the phase does not say.
    taken: set[int] = field(default_factory=set)  # The lines that do not belong in the body.


def read_parts(blocks: list[Any], lines: list[str], earlier: list[int], source: str) -> Parts:
    parts, section, label, is_in_sub_phase = Parts(), None, None, False
    for node in blocks:
        if section == "checks" and (command := _command(node)):
            parts.checks.append(command)
            parts.taken.update([label or 0, *range(*node.map)])
            continue
        if node.type in ("heading", "paragraph"):
            *_, last = node.children[0].content.split("\n")
            section, label = SECTIONS.get(last.lower().strip("*_: ")), node.map[1] - 1
            is_in_sub_phase |= node.type == "heading" and bool(re.search(r"\d\.\d", last))
        if section in ("accept", "checks") and node.type in _LISTS:
            for item in filter(None, list_items(node, lines)):
                is_check = section == "checks" and uncode(item) != item
                parts.checks += [uncode(item)] if is_check else _checks(item)
                parts.accept += [] if is_check else [item]
        else:
            _read_text(node, parts, None if is_in_sub_phase else earlier, source)
            continue
        parts.taken.update([label or 0, *range(*node.map)])
    return parts


def _command(node: Any) -> str:
    """Of a block that is all code. A shell would report only the last of several lines."""
    if node.type == "paragraph":
        text = node.children[0].content
        return uncode(text) if uncode(text) != text else ""
    return as_script(node.content) if node.type in ("fence", "code_block") else ""


def _read_text(node: Any, parts: Parts, earlier: list[int] | None, source: str) -> None:
    for paragraph, depth, is_in_task in _paragraphs(node):
        text = paragraph.children[0].content
        parts.checks += _checks(text)
        if depth and not is_in_task and (task := _TASK.match(text)):
            parts.accept.append(" ".join(task[1].split()))
        elif earlier is not None and depth < 2 and (said := _DEPENDS.search(text)):
            line = paragraph.map[0] + 1 + text.count("\n", 0, said.start())
            after = _dependencies(said[1].replace("*", ""), earlier, f"{source}, line {line}")
            if after is not None:
                parts.after = sorted({*after, *(parts.after or ())})


def _paragraphs(
    node: Any, depth: int = 0, is_in_task: bool = False
) -> Iterator[tuple[Any, int, bool]]:
    """Each with how deep in lists it is, and whether it is a detail of a task."""
    if node.type == "paragraph":
        yield node, depth, is_in_task
    elif node.type in (*_LISTS, "list_item"):
        for child in node.children:
            yield from _paragraphs(child, depth + (node.type in _LISTS), is_in_task)
            is_in_task |= child.type == "paragraph" and bool(_TASK.match(child.children[0].content))


def _checks(text: str) -> list[str]:
    lines = (_CHECK.fullmatch(line.strip().removeprefix("- ")) for line in text.split("\n"))
    return [uncode(line[1]) for line in lines if line and uncode(line[1]) != line[1]]


def _dependencies(words: str, earlier: list[int], place: str) -> list[int] | None:
    """None for prose, such as `the payment provider`."""
    if _NOTHING.match(words):
        return []
    found, position = [], 0
    while span := _SPAN.match(words, position):
        low, high, position = int(span[1]), int(span[2] or span[1]), span.end()
        for number in {low, high}.difference(earlier):
            raise FactoryError(
                f"{place}: it depends on Phase {number}, which does not come before it. "
                "Name an earlier phase, or `none`."
            )
        found += [number for number in earlier if low <= number <= high]
    return found or None

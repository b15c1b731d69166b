"""Finds the criteria, checks and dependencies within one phase. `document.py` has the format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from bandit_py.core.cards.card_file_sections import section_of
from bandit_py.core.cards.check_commands import (
    CHECK_LINE,
    CheckItem,
    is_doubtful,
    read_check_block,
    read_check_text,
    unread_command,
)
from bandit_py.core.cards.checks_in_criteria import looks_like_command
from bandit_py.core.errors import FactoryError
from bandit_py.core.markdown import CODE, LISTS, item_text, text_of

_LINE_LEVEL = 7  # A label that is a plain line ranks below every heading.
_TASK = re.compile(r"\[[ xX]\]\s+(?:\*\*Task:?\*\*:?\s*)?(.+)", re.DOTALL)
_DEPENDS = re.compile(
    r"(?:^|[·|]\s)[*_]{0,2}depends on[*_]{0,2}:[*_]{0,2}[ \t]*(.*)", re.IGNORECASE | re.MULTILINE
)
_NOTHING = re.compile(r"(?:none|nothing|n/a)\b", re.IGNORECASE)
_NUMBER = r"(?:phases?\s*)?([0-9]{1,6})(?:\.[0-9]+)*(?!\w)"
_SPAN = re.compile(
    rf"(?:[\s,;&+]|and\b)*{_NUMBER}(?:\s*(?:[-–]|to)\s*{_NUMBER})?(?:\s*\([^()]*\))?", re.IGNORECASE
)


@dataclass
class PhaseParts:
    """What has been found in the blocks of one phase."""

    accept: list[str] = field(default_factory=list)
    checks: list[str] = field(default_factory=list)
    after: list[int] | None = None  # None: the phase does not say.
    taken: set[int] = field(default_factory=set)  # The lines that do not belong in the body.
    notices: list[tuple[int, str]] = field(default_factory=list)  # By line, from 0.


@dataclass
class _Label:
    """The heading or the line that starts a phase's criteria or its checks."""

    name: str
    line: int
    level: int
    has_subheading: bool = False


def read_parts(blocks: list[Any], lines: list[str], earlier: list[int], source: str) -> PhaseParts:
    """Sort the blocks of a phase. What is neither a criterion nor a check stays in its body."""
    parts = PhaseParts()
    label = None
    is_in_sub_phase = False
    is_after_checks = False
    for node in blocks:
        if label and _read_labelled(node, lines, label, parts):
            parts.taken.add(label.line)
            continue
        if node.type in ("heading", "paragraph"):
            starts_sub_phase = node.type == "heading" and bool(re.search(r"\d\.\d", text_of(node)))
            if starts_sub_phase:
                is_in_sub_phase = True
            is_introduction = label and label.line not in parts.taken and _introduces(node)
            if not is_introduction:
                label = _next_label(node, None if starts_sub_phase else label)
            if label and label.name == "checks":
                is_after_checks = True
        found_before = len(parts.checks) + len(parts.notices)
        _read_text(node, parts, None if is_in_sub_phase else earlier, source)
        if is_after_checks and found_before == len(parts.checks) + len(parts.notices):
            line = node.map[0] if node.type in CODE else unread_command(node)
            if line is not None:
                parts.notices.append(
                    (line, "stays text. To have it run, put it right under Checks.")
                )
    return parts


def _introduces(node: Any) -> bool:
    """Tell whether a block is a sentence such as "All of these hold:", before a label's list."""
    text = text_of(node)
    is_other_label = is_doubtful(text) or section_of(text.rpartition("\n")[2])
    return node.type == "paragraph" and text.endswith(":") and not is_other_label


def _next_label(node: Any, label: _Label | None) -> _Label | None:
    """Return the label in force after a heading or a paragraph."""
    text = text_of(node)
    level = int(node.tag[1]) if node.type == "heading" else _LINE_LEVEL
    last = text.rpartition("\n")[2]
    name = section_of(last)
    if name in ("accept", "checks"):
        return _Label(name, node.map[1] - 1, level)
    if label is None or is_doubtful(text) or level <= label.level:
        return None
    if node.type == "heading":
        label.has_subheading = True
        return label
    # A paragraph may well introduce another list, and only a command is safe to take from that.
    return replace(label, has_subheading=True) if label.name == "checks" else None


def _read_labelled(node: Any, lines: list[str], label: _Label, parts: PhaseParts) -> bool:
    """Add a block under a label to the criteria or checks. Return False if it stays text."""
    if label.name == "accept" and node.type in LISTS:
        for item in node.children:
            if text := item_text(item, lines):
                parts.accept.append(text)
                _read_check_lines(text, item.map[0], parts)
    elif label.name == "checks" and node.type in (*LISTS, *CODE, "paragraph"):
        items = list(read_check_block(node, lines))
        has_command = any(item.command and not item.is_bare for item in items)
        if not has_command and (label.has_subheading or node.type not in LISTS):
            for item in items:
                if item.problem and "`" in item.text:
                    parts.notices.append((item.line, f"is not run: it {item.problem}"))
                elif item.is_bare and looks_like_command(item.text):
                    parts.notices.append((item.line, "is not run. Put a command in backticks."))
            return False
        for item in items:
            _take_check(item, parts)
    else:
        return False
    parts.taken.update(range(*node.map))
    return True


def _take_check(item: CheckItem, parts: PhaseParts) -> None:
    """Make a check of a plain command, and a criterion of whatever else the item says."""
    if item.command and not item.is_bare:
        parts.checks.append(item.command)
        if item.has_remark or item.repeat > 1:
            parts.accept.append(item.text)
        if item.repeat > 1:
            parts.notices.append((item.line, "is run once. For more: factory edit ID --repeat N"))
    elif item.text:
        parts.accept.append(item.text)
        if item.problem or item.is_bare:
            cause = item.problem or "is not in backticks. Put a command in them."
            parts.notices.append((item.line, f"is a criterion, and is not run: it {cause}"))


def _read_text(node: Any, parts: PhaseParts, earlier: list[int] | None, source: str) -> None:
    """Add the tasks, `Check:` lines and `Depends on:` lines of an unlabelled block to `parts`.

    `earlier` has the numbers of the phases before this one. With None, no dependency is read.
    """
    for paragraph, depth, is_in_task in _paragraphs(node):
        text = text_of(paragraph)
        _read_check_lines(text, paragraph.map[0], parts)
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
    """Yield each paragraph of a block, how deep in lists it is, and whether it is under a task."""
    if node.type == "paragraph":
        yield node, depth, is_in_task
    elif node.type in (*LISTS, "list_item"):
        inner_depth = depth + 1 if node.type in LISTS else depth
        for child in node.children:
            yield from _paragraphs(child, inner_depth, is_in_task)
            if child.type == "paragraph" and _TASK.match(text_of(child)):
                is_in_task = True


def _read_check_lines(text: str, first: int, parts: PhaseParts) -> None:
    """Take the command of each line ``Check: `COMMAND` ``. The line itself stays where it is."""
    for index, line in enumerate(text.split("\n"), first):
        if said := re.match(CHECK_LINE, line.strip().removeprefix("- ")):
            item = read_check_text(said[1].strip())
            if item.command and not item.is_bare:
                parts.checks.append(item.command)
            else:
                cause = item.problem or "has words around its command. Remove them."
                parts.notices.append((index, f"is not run: it {cause}"))


def _dependencies(words: str, earlier: list[int], place: str) -> list[int] | None:
    """Return the phase numbers that the words after `Depends on:` name.

    `none` gives an empty list, and prose such as `the payment provider` gives None. Raise if a
    phase that is named is not among the `earlier` ones.
    """
    if _NOTHING.match(words):
        return []
    found = []
    position = 0
    while span := _SPAN.match(words, position):
        low = int(span[1])
        high = int(span[2]) if span[2] else low
        position = span.end()
        for number in {low, high}.difference(earlier):
            raise FactoryError(
                f"{place}: it depends on Phase {number}, which does not come before it. "
                "Name an earlier phase, or `none`."
            )
        found += [number for number in earlier if low <= number <= high]
    return found or None

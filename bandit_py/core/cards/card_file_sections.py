"""Finds where a card's sections start, in the spellings of people and of other trackers."""

import re
from collections.abc import Container
from typing import Any

from bandit_py.core.markdown import paragraphs, read_blocks

SECTIONS = {
    "acceptance": "accept",
    "acceptance criteria": "accept",
    "accept": "accept",
    "criteria": "accept",
    "check": "checks",
    "checks": "checks",
    "options": "options",
}
_OTHER_NAMES = {"acceptance criterion": "accept", "definition of done": "accept"}
_LABEL_LEVEL = 6
_MAX_LABEL_CHARACTERS = 100
_BOLD = re.compile(r"(\*\*|__)[^*_`:]+:?\1:?")
_JIRA_HEADING = re.compile(r"h([1-6])\. (.+)")


def usual_section(heading: str) -> str | None:
    """Return the field that a heading names, if it is spelled as the factory documents it."""
    return SECTIONS.get(heading.lower().strip("*_: "))


def section_of(heading: str) -> str | None:
    """Return the field that a heading or a label names, whatever its emphasis, emoji or number."""
    if len(heading) > _MAX_LABEL_CHARACTERS or "`" in heading:
        return None
    name = " ".join(re.findall(r"[^\W\d_]+", re.sub(r"\(.*\)", "", heading.lower())))
    return SECTIONS.get(name) or _OTHER_NAMES.get(name)


def read_with_labels(
    lines: list[str], source: str, without: str, fixed: Container[int] = ()
) -> tuple[list[Any], list[str]]:
    """Parse Markdown so that a label line such as `**Checks:**` counts as a heading.

    Return the blocks, and the rewritten lines that gave them. `without` is a parser rule to turn
    off, and the lines whose indexes are in `fixed` are not rewritten.
    """
    blocks = read_blocks(lines, source, without)
    respelled = _respell(blocks, lines, fixed)
    if respelled != lines:
        blocks = read_blocks(respelled, source, without)
    return blocks, respelled


def _respell(blocks: list[Any], lines: list[str], fixed: Container[int]) -> list[str]:
    """Return the lines with each label as a heading, and each typeset bullet as a list item.

    A line keeps its number, and those in `fixed` stay as they are.
    """
    respelled = list(lines)
    is_after_label = False
    for block in blocks:
        if block.type == "heading":
            is_after_label = False
        for paragraph in paragraphs(block):
            for index in range(*paragraph.map):
                line = lines[index].rstrip()
                is_first = index == paragraph.map[0]
                if index in fixed or line[:1].isspace() or (is_first and paragraph is not block):
                    continue
                if jira := _JIRA_HEADING.fullmatch(line):
                    respelled[index] = f"{'#' * int(jira[1])} {jira[2]}"
                elif line.startswith("##") and section_of(line):
                    respelled[index] = re.sub(r"\A#+", r"\g<0> ", line)
                elif _names_section(line, is_first) or (is_after_label and _is_label(line)):
                    respelled[index] = f"{'#' * _LABEL_LEVEL} {line}"
                    is_after_label = True
                else:
                    respelled[index] = re.sub(r"\A[•◦▪●]\s", "- ", lines[index])
    return respelled


def _names_section(line: str, is_first: bool) -> bool:
    """Tell whether a paragraph's line is a label for criteria or checks.

    A word of a wrapped sentence is not one, and neither is prose about options.
    """
    is_marked = line.endswith((":", "*", "_")) or (is_first and line[-1:].isalpha())
    return is_marked and not line[:1].islower() and section_of(line) in ("accept", "checks")


def _is_label(line: str) -> bool:
    """Tell whether a line is all bold, or is up to three words and a colon."""
    return bool(_BOLD.fullmatch(line) or re.fullmatch(r"[A-Z]\w*(?: \w+){0,2}:", line))

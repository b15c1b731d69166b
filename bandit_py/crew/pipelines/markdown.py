"""Finds the sections and list items of a Markdown document, ignoring what fences hold."""

import re
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt

# A rule right under a line of text is far more common here than an underlined heading.
_PARSER = MarkdownIt("commonmark").disable(["inline", "html_block", "lheading"])
_BARE_ITEM = re.compile(r"(?m)^(?=[*_]{0,2}[A-Z]{1,2}-?\d+[*_]{0,2}(?::| \())")


class _Heading(NamedTuple):
    """A heading of a document."""

    tag: str  # "h1" to "h6"
    line: int
    title: str


def section(text: str, title: str) -> str:
    """Return the text under the heading with this title, or "". A `##` heading is preferred."""
    lines = text.split("\n")
    headings = [
        _Heading(token.tag, token.map[0], _comparable(inside.content))
        for token, inside in pairwise(_PARSER.parse(text))
        if token.type == "heading_open" and token.map
    ]
    found = [heading for heading in headings if heading.title == _comparable(title)]
    if not found:
        return ""
    start = min(found, key=lambda heading: (heading.tag != "h2", heading))
    ends = (each.line for each in headings if each.line > start.line and each.tag <= start.tag)
    end = next(ends, len(lines))
    return "\n".join(lines[start.line + 1 : end]).strip().removesuffix("---").strip()


def items(text: str) -> list[str]:
    """Return the first paragraph of each outermost list item, on one line, with no box or bold."""
    tokens = _PARSER.parse(_BARE_ITEM.sub("- ", text))
    firsts = (
        tokens[place + 2].content
        for place, token in enumerate(tokens)
        if token.type == "list_item_open" and token.level == 1
    )
    return [re.sub(r"^\[[ xX]\] ", "", " ".join(x.replace("**", "").split())) for x in firsts]


def fenced_lines(text: str) -> set[int]:
    """Return the numbers, from 0, of the lines that belong to fenced code blocks."""
    spans = (token.map for token in _PARSER.parse(text) if token.type == "fence" and token.map)
    return {number for span in spans for number in range(*span)}


def _comparable(title: str) -> str:
    """Return a title without case, numbers, punctuation, brackets or plural, for comparing."""
    return re.sub(r"\([^()]*\)|[^a-z]", "", title.lower().replace("&", "and")).removesuffix("s")

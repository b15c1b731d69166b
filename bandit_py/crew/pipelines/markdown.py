"""The parts of a Markdown document. What a fence holds is neither a heading nor an item."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

# A rule right under a line of text is far more common here than an underlined heading.
_PARSER = MarkdownIt("commonmark").disable(["inline", "html_block", "lheading"])
_BARE_ITEM = re.compile(r"(?m)^(?=[*_]{0,2}[A-Z]{1,2}-?\d+[*_]{0,2}(?::| \())")


def section(text: str, title: str) -> str:
    """What stands under that heading. One of another level will do where no `##` has the title."""
    lines = text.split("\n")
    heads = [
        (token.tag, token.map[0], _plain(inside.content))
        for token, inside in pairwise(_PARSER.parse(text))
        if token.type == "heading_open" and token.map
    ]
    if not (found := [head for head in heads if head[2] == _plain(title)]):
        return ""
    level, start, _ = min(found, key=lambda head: (head[0] != "h2", head))
    end = next((line for tag, line, _ in heads if line > start and tag <= level), len(lines))
    return "\n".join(lines[start + 1 : end]).strip().removesuffix("---").strip()


def items(text: str) -> list[str]:
    """The first paragraph of each outermost list item, on one line, without box or bold."""
    tokens = _PARSER.parse(_BARE_ITEM.sub("- ", text))
    firsts = (
        tokens[place + 2].content
        for place, token in enumerate(tokens)
        if token.type == "list_item_open" and token.level == 1
    )
    return [re.sub(r"^\[[ xX]\] ", "", " ".join(x.replace("**", "").split())) for x in firsts]


def fenced_lines(text: str) -> set[int]:
    spans = (token.map for token in _PARSER.parse(text) if token.type == "fence" and token.map)
    return {number for span in spans for number in range(*span)}


def _plain(title: str) -> str:
    """Blind to case, numbering, ornament, an aside and a plural."""
    return re.sub(r"\([^()]*\)|[^a-z]", "", title.lower().replace("&", "and")).removesuffix("s")

"""The parts of a Markdown document. What a fence holds is neither a heading nor an item."""

import re
from itertools import pairwise

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("commonmark").disable(["inline", "html_block"])


def sections(text: str) -> dict[str, str]:
    """What stands under each `##` heading, by its title in lower case."""
    lines, heads = text.split("\n"), list[tuple[str, int, int]]()
    for token, inside in pairwise(_PARSER.parse(text)):
        if token.type == "heading_open" and token.tag == "h2" and token.map:
            title = re.sub(r"^\d+[.)] ", "", inside.content.strip("*_: ")).lower()
            heads.append((title, token.map[0], token.map[1]))
    return {
        title: "\n".join(lines[start:end]).strip()
        for (title, _, start), (_, end, _) in pairwise([*heads, ("", len(lines), 0)])
    }


def items(text: str) -> list[str]:
    """The first paragraph of each outermost list item, on one line, without box or bold."""
    tokens = _PARSER.parse(text)
    firsts = (
        tokens[place + 2].content
        for place, token in enumerate(tokens)
        if token.type == "list_item_open" and token.level == 1
    )
    return [re.sub(r"^\[[ xX]\] ", "", " ".join(x.replace("**", "").split())) for x in firsts]


def fenced_lines(text: str) -> set[int]:
    spans = (token.map for token in _PARSER.parse(text) if token.type == "fence" and token.map)
    return {number for span in spans for number in range(*span)}

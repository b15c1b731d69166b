"""Splits the Markdown of a card or a phase document into blocks."""

import re
from collections.abc import Iterator
from typing import Any

from bandit_py.core.errors import FactoryError

MAX_LIST_DEPTH = 30
LISTS = ("bullet_list", "ordered_list")
CODE = ("fence", "code_block")
_MARKER = r"(?m)^[ \xa0]*+(?:#++|[-*+]|\d++[.)])[ \xa0](?:\[[ \xa0xX]\][ \xa0])?"
CHECKBOX = re.compile(r"\A\[[ xX]\]\s+")


def plain_markdown(text: str) -> str:
    """Return the text with plain line ends, and a plain space after each marker."""
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    # Some keyboards and editors type a no-break space for a space.
    return re.sub(_MARKER, lambda marker: marker[0].replace("\xa0", " "), text)


def read_blocks(lines: list[str], source: str, without: str) -> list[Any]:
    """Parse the lines into top-level Markdown blocks, with the parser's rule `without` off.

    An HTML comment is always a block. Raise if lists are nested too deep.
    """
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import html_block
    from markdown_it.tree import SyntaxTreeNode

    text = "\n".join(lines)
    last_close = text.rfind("-->")

    def comment(state: Any, start: int, end: int, silent: bool) -> bool:
        """Read a closed HTML comment at line `start` as a block, and tell whether there was one."""
        position = state.bMarks[start] + state.tShift[start]
        is_comment = position < last_close and state.src.startswith("<!--", position)
        return is_comment and html_block(state, start, end, silent)

    # At its own limit on nesting the parser passes over all the rest, so ours comes first.
    deepest = 2 * MAX_LIST_DEPTH + 1  # A list and its item are a level each, and so is their text.
    parser = MarkdownIt("commonmark", {"maxNesting": deepest + 2})
    parser.block.ruler.before("html_block", "comment", comment, {"alt": ["paragraph"]})
    tokens = parser.disable(["inline", "reference", without]).parse(text)
    too_deep = next((token.map for token in tokens if token.level > deepest), None)
    if too_deep:
        advice = f"is nested over {MAX_LIST_DEPTH} deep. Flatten the lists and quotes around it."
        raise FactoryError(about_line(source, lines, too_deep[0], advice))
    return SyntaxTreeNode(tokens).children


def about_line(source: str, lines: list[str], index: int, message: str) -> str:
    """Return a message that starts with the file, the line's number and its text."""
    return f"{source}, line {index + 1}: '{lines[index].strip()[:80]}' {message}"


def text_of(node: Any) -> str:
    """Return the text of a paragraph, a heading or a table's cell."""
    return str(node.children[0].content)


def item_text(item: Any, lines: list[str]) -> str:
    """Return a list item as it was typed, without its marker and its checkbox."""
    first, *rest = lines[slice(*item.map)]
    text = re.sub(r"^\s*(?:[-+*]|\d+[.)])\s*(?:\[[ xX]\](?:\s+|$))?", "", first)
    return "\n".join([text, *(line.removeprefix("  ") for line in rest)]).strip()


def table_rows(paragraph: Any) -> list[list[str]]:
    """Return the cells of the rows below a table's header, or nothing if it is no table."""
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode

    text = text_of(paragraph)
    if not re.match(r".*\|.*\n[ |:]*-", text):
        return []
    blocks = SyntaxTreeNode(MarkdownIt().enable("table").disable("inline").parse(text)).children
    if [block.type for block in blocks] != ["table"]:
        return []
    rows = [node for node in blocks[0].walk() if node.type == "tr"]
    return [list(map(text_of, row.children)) for row in rows[1:]]


def paragraphs(node: Any) -> Iterator[Any]:
    """Yield the paragraphs of a block, at any depth."""
    return (part for part in node.walk() if part.type == "paragraph")


def is_unclosed(fence: Any, lines: list[str]) -> bool:
    """Tell whether a fenced block ends only because the text does."""
    start, end = fence.map
    return not (end - start > 1 and lines[end - 1].strip().startswith(fence.markup))


def as_code(text: str) -> str:
    """Return the text as one code span, whatever backticks it holds."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def from_code(text: str) -> str | None:
    """Return what is inside the backticks if the whole text is one code span, else None."""
    opening = re.match(r"`++(?!(?<=```)[\w-]*\n)", text)
    if not opening:
        return None
    inside, closing, rest = text[opening.end() :].rpartition(opening[0])
    if rest or closing in inside or not inside.strip():
        return None
    return inside.strip()

"""Reads source code without its comments and layout, so that two versions can be compared."""

import posixpath
import re
from typing import TYPE_CHECKING

from bandit_py.core.text import encodable

if TYPE_CHECKING:
    from ast_grep_py import SgNode

LANGUAGES = {
    ".py": "python",
    ".go": "go",
    ".rs": "rust",
    ".tsx": "tsx",
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs"), "javascript"),
    **dict.fromkeys((".ts", ".mts", ".cts"), "typescript"),
}
MAX_PARSED_CHARACTERS = 500_000  # Code past this is generated, and keeps its comments.
_WORD = re.compile(r"\w+|[^\w\s,;'\"`]")  # Leaves out what a formatter may change.


def language_of(path: str) -> str | None:
    """Return the parser's name for the file's language, or None if its tests cannot be read."""
    return LANGUAGES.get(posixpath.splitext(path)[1])


def code_lines(path: str, source: str) -> list[str]:
    """Return a file's lines that are not blank, without comments if its language is known."""
    language = language_of(path)
    if language and 0 < len(source) <= MAX_PARSED_CHARACTERS:
        source = without_comments(source, language)
    return [line.rstrip() for line in source.split("\n") if line.strip()]


def words_of(source: str) -> tuple[str, ...]:
    """Split source into names, numbers and operators."""
    return tuple(_WORD.findall(source))


def without_comments(source: str, language: str) -> str:
    """Return the source without its comments and docstrings."""
    root = parse(source, language)
    comments = root.find_all(any=[{"kind": kind} for kind in comment_kinds(language)])
    if language == "python":
        comments += root.find_all(kind="string", inside={"kind": "expression_statement"})
    if not comments:
        return source
    return root.commit_edits([node.replace("") for node in comments])


def comment_kinds(language: str) -> tuple[str, ...]:
    """Return the grammar's kinds of node for comments."""
    return ("line_comment", "block_comment") if language == "rust" else ("comment",)


def parse(source: str, language: str) -> "SgNode":
    """Return the root of the source's syntax tree. Invalid code gives error nodes."""
    from ast_grep_py import SgRoot

    return SgRoot(encodable(source), language).root()

"""Reads the tests out of an examiner's reply."""

import posixpath
import re
from dataclasses import dataclass

MAX_TESTS = 5
_LINE = re.compile(r"(?im)^[\s*`-]{0,9}TEST[ _](FILE|COMMAND)[*`]{0,2}:[*]{0,2}(.*)")


@dataclass(frozen=True)
class DraftTest:
    """A test file that the examiner proposes, and the command that runs it."""

    path: str
    command: str
    content: str


def read_exam(reply: str) -> list[DraftTest]:
    """Return the tests in an examiner's reply, leaving out those with a bad path or command.

    Each fenced block is a file, named by the `TEST_FILE` and `TEST_COMMAND` lines above it.
    """
    from markdown_it import MarkdownIt

    lines = re.split(r"\r\n?|\n", reply)
    drafts = {}
    start = 0
    for token in MarkdownIt("commonmark").disable(["inline", "html_block"]).parse(reply):
        if token.type != "fence" or not token.map:
            continue
        above = "\n".join(lines[start : token.map[0]])
        named = {key.upper(): value.strip(" *").strip("`") for key, value in _LINE.findall(above)}
        start = token.map[1]
        path = posixpath.normpath(named.get("FILE", ""))
        if _is_safe_path(path) and named.get("COMMAND") and "\0" not in named["COMMAND"]:
            drafts[path] = DraftTest(path, named["COMMAND"], token.content)
    return list(drafts.values())[:MAX_TESTS]


def _is_safe_path(path: str) -> bool:
    """Tell whether the path is relative and plain, with no part that starts with a dot."""
    parts = path.lower().split("/")
    return bool(re.fullmatch(r"[\w./@+-]{1,200}", path)) and not any(
        part.startswith(".") or not part for part in parts
    )

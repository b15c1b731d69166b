"""Resolves a conflict in a changelog to which both sides only added lines at the same place."""

import codecs
import re

from bandit_py.system.git.changelog_entries import has_spaced_entries, keep_both
from bandit_py.system.git.file_merge import merge_file
from bandit_py.system.git.repository import Git

MAX_CHANGELOG_BYTES = 8_000_000
_NAME = re.compile(
    r"(^|/)(changelog|changes|news|history)"
    r"(\.(md|mdx|markdown|rst|txt|text|adoc|asciidoc|org|rdoc|textile))?\Z",
    re.IGNORECASE,
)
_MARKER_SIZE = 199  # Longer than any heading's underline.
_CONFLICT = re.compile(
    rb"^<{N} [^\n]*\n(.*?)^\|{N} [^\n]*\n(.*?)^={N}\r?\n(.*?)^>{N} [^\n]*\n".replace(
        b"N", b"%d" % _MARKER_SIZE
    ),
    re.MULTILINE | re.DOTALL,
)


def is_changelog(path: str) -> bool:
    """Tell whether a file's name is that of a changelog."""
    return bool(_NAME.search(path))


def merge_changelog(git: Git, base: bytes, landed: bytes, added: bytes) -> bytes | None:
    """Return a changelog with the lines of both sides, or None if that takes judgement.

    `landed` is the version that was there first, and `added` is the one that is merged into it.
    """
    versions = (landed, base, added)
    if any(len(text) > MAX_CHANGELOG_BYTES or text.startswith(b"#!") for text in versions):
        return None
    newline = b"\r\n" if b"\r\n" in landed + added else b"\n"
    texts = [_whole_lines(text, newline) for text in versions]
    marked = merge_file(git, texts, f"--marker-size={_MARKER_SIZE}")
    if marked is None:
        return None
    merged, *parts = _CONFLICT.split(marked)
    is_spaced = has_spaced_entries(landed)
    for start in range(0, len(parts), 4):
        first, replaced, second, following = parts[start : start + 4]
        if replaced:
            return None
        merged += keep_both(merged, first, second, is_spaced) + following
    if not (landed.endswith(b"\n") or added.endswith(b"\n")):
        merged = merged.removesuffix(b"\n").removesuffix(b"\r")
    return codecs.BOM_UTF8 + merged if landed.startswith(codecs.BOM_UTF8) else merged


def _whole_lines(text: bytes, newline: bytes) -> bytes:
    """Return the text with a final newline and no byte order mark.

    Otherwise a line that is added at either end would count as a change to its neighbour.
    """
    text = text.removeprefix(codecs.BOM_UTF8)
    return text + newline if text and not text.endswith(b"\n") else text

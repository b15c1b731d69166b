"""Lays out the text of a commit message, and keeps an agent's words from acting as commands.

Git, forges and CI services all read instructions out of commit messages.
"""

import re
import textwrap
import unicodedata

from bandit_py.core.text import without_colour

MAX_LINE_CHARACTERS = 72

_ISSUE = r"[\w./-]*[#!]\d|G[HL]-\d|\[issue:\d|\S+/(?:issues|pull|merge_requests|work_items)/\d"
_BEFORE_ISSUE = r"[\s:*_`<\[]*(?:issues?\s+)?"
# A key of another tracker counts only at the end of a clause, unlike "Fix UTF-8 decoding".
_TRACKER_KEY = r"(?-i:[A-Z][A-Z0-9_]+)-\d+(?![\w-]| (?!and\b)\w)"
_CLOSES_ISSUE = re.compile(
    r"(?i)(?<![a-z0-9])(?P<verb>clos|fix|resolv|implement(?! (?!G[HL]-)\w+-\d))"
    rf"(?P<ending>e[sd]?|s|ing)?(?=(?![a-z]){_BEFORE_ISSUE}(?:{_ISSUE}|{_TRACKER_KEY}))"
)
_SKIPS_CI = re.compile(r"(?i)\[(?=[^\[\]]*(?:skip|no[\s_-]*ci))([^\[\]]*)\]|\*{3}(NO_CI)\*{3}")
_SCISSORS = re.compile(r"-+\s*(?:>8|8<|>%|%<)\s*-*|(?:>8|8<|>%|%<)\s*-+")
_AUTOSQUASH_OR_MARKUP = re.compile(r"(?i)^(?:(?:fixup|squash|amend)!|[-\s]|#(?!\d))+")
# These are read wherever they stand. Git reads other trailers only in a last paragraph.
_KNOWN_TRAILER = re.compile(r"(?i)\b(factory-[\w-]+|[\w-]+-by|skip-checks|breaking[ -]change)\s*:")
_TRAILER = re.compile(r"^(\s*[A-Za-z0-9-]+)\s*:(?![:/])")
_COMMENT_OR_PATCH = re.compile(r"^(?=#|diff -)")
_CODE_BLOCK = re.compile(r"(?ms)^\s*(```|~~~).*?(?:^\s*\1[^\n]*|\Z)")
_HEADING_OR_RULE = re.compile(r"#+ .*|[\W_]*")
_LIST_ITEM = re.compile(r"(?:[-*+•]|\d+[.)]) +")


def agent_subject(text: str) -> str:
    """Return an agent's words as one line that instructs no tool. It may be empty."""
    line = " ".join(_without_instructions(_visible(text)).split())
    return _AUTOSQUASH_OR_MARKUP.sub("", line)


def agent_body(markdown: str) -> str:
    """Return an agent's prose as wrapped paragraphs and lists that instruct no tool.

    Code blocks, headings and lines that are trailers are left out.
    """
    lines = [line.strip() for line in _CODE_BLOCK.sub("", _visible(markdown)).split("\n")]
    prose = "\n".join(
        "" if _HEADING_OR_RULE.fullmatch(line) or _KNOWN_TRAILER.match(line) else line
        for line in lines
    )
    paragraphs = re.split(r"\n\s*\n", _without_instructions(prose).strip())
    return "\n\n".join(map(_inert_paragraph, paragraphs))


def wrapped(line: str, width: int = MAX_LINE_CHARACTERS) -> str:
    """Break a paragraph or a list item into lines. A long word, such as a URL, stays whole."""
    marker = _LIST_ITEM.match(line)
    return textwrap.fill(
        " ".join(line.split()),
        width,
        subsequent_indent=" " * len(marker[0]) if marker else "",
        break_long_words=False,
        break_on_hyphens=False,
    )


def short_subject(subject: str) -> str:
    """Return the subject with no full stop, and cut after a word if it is too long."""
    subject = subject.rstrip(". ") or subject
    if len(subject) <= MAX_LINE_CHARACTERS:
        return subject
    start = subject[:MAX_LINE_CHARACTERS]
    whole_words = start.rpartition(" ")[0]
    has_enough = len(whole_words) >= MAX_LINE_CHARACTERS // 3
    return f"{whole_words if has_enough else start[:-1]}…"


def _inert_paragraph(paragraph: str) -> str:
    """Wrap a paragraph so that none of its lines is a trailer, a comment or a patch's start."""
    items = re.split(rf"\n(?={_LIST_ITEM.pattern})", paragraph)
    # Either repair below adds one character to a line.
    lines = "\n".join(wrapped(item, MAX_LINE_CHARACTERS - 1) for item in items).split("\n")
    return "\n".join(_COMMENT_OR_PATCH.sub(" ", _TRAILER.sub(r"\1 -", line)) for line in lines)


def _visible(text: str) -> str:
    """Return the text without colours, control characters and characters of no width."""
    lines = without_colour(text).replace("\t", " ").splitlines()
    return "\n".join(
        "".join(c for c in line if unicodedata.category(c) not in ("Cc", "Cf", "Cs"))
        for line in lines
    )


def _without_instructions(text: str) -> str:
    """Reword whatever would close an issue, skip CI, credit somebody or cut the message off."""
    text = re.sub(r"-{3,}", "--", _SCISSORS.sub(" ", text))
    text = _KNOWN_TRAILER.sub(r"\1 -", text)
    while _SKIPS_CI.search(text):  # Brackets may be nested.
        text = _SKIPS_CI.sub(r"(\1\2)", text)
    return _CLOSES_ISSUE.sub(_as_address, text)


def _as_address(keyword: re.Match[str]) -> str:
    """Return the form of "address" that stands for a closing keyword, such as "Fixes"."""
    endings = {"s": "es", "es": "es", "ed": "ed", "ing": "ing"}
    verb = "Address" if keyword["verb"][0].isupper() else "address"
    return verb + endings.get((keyword["ending"] or "").lower(), "")

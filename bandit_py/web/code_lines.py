"""Writes lines of code as HTML, in the colours of their language and with nothing invisible."""

import re
import time
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from html import escape
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from markupsafe import Markup
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_for_filename
from unidiff.patch import Hunk

COLOURING_SECONDS = 3  # For one page. The rest stays plain, since some lexers are very slow.
MAX_COLOURED_CHARACTERS = 500  # In a line.
# The CSS class of each kind of token. The first that fits counts.
COLOURS = (
    (token.Comment, "c"),
    (token.String, "s"),
    (token.Number, "n"),
    (token.Keyword, "k"),
    (token.Operator.Word, "k"),
    (token.Name.Tag, "k"),
    (token.Name.Function, "f"),
    (token.Name.Class, "f"),
    (token.Name.Decorator, "f"),
    (token.Generic.Heading, "f"),
    (token.Generic.Subheading, "f"),
)
_UNUSUAL = re.compile(r"[^\t -~]")
# Letters and marks that draw nothing: fillers, joiners, selectors and the blank of Braille.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\U000e0100-\U000e01ef]"
)
_ESCAPED_BYTES = range(0xDC80, 0xDD00)

Parts = list[tuple[str, str]]  # The pieces of a line, each after its CSS class.


class CodeLine(NamedTuple):
    """One line of a diff, ready to draw."""

    sign: str  # `+`, `-`, a space, or a backslash for git's note on a missing line break.
    old: int | None
    new: int | None
    html: Markup
    has_return: bool  # It ends with CRLF.
    cut_characters: int


class Highlighter:
    """Colours the hunks of one page, for as long as its time lasts."""

    def __init__(self, max_characters: int | None) -> None:
        self._max_characters = max_characters  # A longer line is cut.
        self._deadline = time.monotonic() + COLOURING_SECONDS

    def lines(self, path: str, hunk: Hunk, limit: int) -> list[CodeLine]:
        """Return the first `limit` lines of a hunk. Its old and new text are coloured apart."""
        lines = hunk[:limit]
        texts = [line.value.removesuffix("\n").removesuffix("\r") for line in lines]
        shown = [text[: self._max_characters] for text in texts]
        parts: dict[int, Parts] = {}
        for sign, signs in (("-", " -"), ("+", " +")):
            side = [index for index, line in enumerate(lines) if line.line_type in signs]
            if sign == "+" or hunk.removed:
                coloured = self._colour(path, [shown[index] for index in side])
                parts.update(zip(side, coloured, strict=True))
        return [
            CodeLine(
                line.line_type,
                line.source_line_no,
                line.target_line_no,
                _as_html(parts.get(index, [("", shown[index])])),
                line.value.endswith(("\r\n", "\r")),
                len(texts[index]) - len(shown[index]),
            )
            for index, line in enumerate(lines)
        ]

    def _colour(self, path: str, lines: Sequence[str]) -> list[Parts]:
        """Return the parts of lines that follow one another in a file."""
        lexer = _lexer(PurePosixPath(path).name) if time.monotonic() < self._deadline else None
        if lexer is None:
            return [[("", line)] for line in lines]
        short = [line if len(line) <= MAX_COLOURED_CHARACTERS else "" for line in lines]
        classes = self._classes(lexer, "".join(f"{line}\n" for line in short))
        if classes.endswith("s"):
            # Lines that end inside a string may have begun inside one, and be coloured inside out.
            classes = "".join(self._classes(lexer, f"{line}\n") for line in short)
        coloured = []
        start = 0
        for line, lexed in zip(lines, short, strict=True):
            own = classes[start : start + len(lexed)]
            coloured.append(list(_parts(line, own.ljust(len(line)))))
            start += len(lexed) + 1
        return coloured

    def _classes(self, lexer: Lexer, text: str) -> str:
        """Return a class or a space for each character. No lexer can thus change what is shown."""
        classes = []
        for _, kind, value in lexer.get_tokens_unprocessed(text):
            if time.monotonic() > self._deadline:
                break
            classes.append(_class_of(kind) * len(value))
        return "".join(classes).ljust(len(text))[: len(text)]


def visible(text: str) -> Markup:
    """Return text as HTML, with a label in place of each character that hides or moves text."""
    return Markup(_UNUSUAL.sub(_label_if_hidden, escape(text, quote=False)))


def has_hidden(text: str) -> bool:
    """Tell whether `visible` labels a character of the text."""
    return any(map(_is_hidden, _UNUSUAL.findall(text)))


def _is_hidden(character: str) -> bool:
    """Tell whether a character outside plain ASCII draws nothing, or passes for a space."""
    return unicodedata.category(character)[0] in "CZ" or bool(_BLANK.match(character))


def _label_if_hidden(match: re.Match[str]) -> str:
    """Return the character, or a label with its code point. A byte that is not UTF-8 has one."""
    if not _is_hidden(match[0]):
        return match[0]
    point = ord(match[0])
    name = f"0x{point & 0xFF:02X}" if point in _ESCAPED_BYTES else f"U+{point:04X}"
    return f"<mark>‹{name}›</mark>"


def _parts(line: str, classes: str) -> Iterator[tuple[str, str]]:
    """Yield the line's runs of characters that have the same class."""
    start = 0
    for name, run in groupby(classes):
        end = start + len(list(run))
        yield name.strip(), line[start:end]
        start = end


def _as_html(parts: Parts) -> Markup:
    """Return a line's parts as HTML."""
    pieces = (
        f'<span class="{name}">{visible(text)}</span>' if name else visible(text)
        for name, text in parts
    )
    return Markup("".join(pieces))


@cache
def _class_of(kind: "token._TokenType") -> str:
    """Return the CSS class of a kind of token, or a space if it has no colour."""
    return next((name for family, name in COLOURS if token.is_token_subtype(kind, family)), " ")


@lru_cache(maxsize=1024)
def _lexer(name: str) -> Lexer | None:
    """Return the lexer for files of this name, if there is one."""
    found = find_lexer_class_for_filename(name)
    return found() if found else None

"""Makes other people's text safe to print, to name a folder by and to fit a limit."""

import re
import unicodedata
from functools import lru_cache

MAX_SLUG_BYTES = 60
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return the text with control characters written as escapes, so it is safe to print."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def storable(text: str) -> str:
    """Return typed text trimmed, without the characters that no file or prompt can hold."""
    return encodable(text).replace("\0", "").strip()


def encodable(text: str) -> str:
    """Replace each lone surrogate, which JSON and file names can carry, by a question mark."""
    return text.encode(errors="replace").decode()


def without_colour(text: str) -> str:
    """Return the text without ANSI escape sequences."""
    return _ESCAPE_SEQUENCE.sub("", text)


def one_line(text: str, limit: int = 200) -> str:
    """Return the text on one line, cut to `limit` characters with an ellipsis."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clip(text: str, limit: int) -> str:
    """Cut the middle out of text over `limit`. More of the end stays, since failures come last."""
    if len(text) <= limit:
        return text
    start = limit // 4
    gap = f"\n[... {len(text) - limit:,} characters left out ...]\n"
    return text[:start] + gap + text[start - limit :]


@lru_cache(maxsize=4096)
def slug(title: str) -> str:
    """Return a title as a short, lower-case, hyphenated name for a folder or a branch."""
    letters = unicodedata.normalize("NFKC", title).lower()
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in letters)
    short = "-".join(kept.split()).encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
    return short.rstrip("-") or "card"


def count(number: int, noun: str) -> str:
    """Return a number with its noun in the singular or plural, as in `1 card` or `3 cards`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_some(names: list[str] | tuple[str, ...], limit: int = 5) -> str:
    """Join the first `limit` names with commas, and say how many more there are."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more

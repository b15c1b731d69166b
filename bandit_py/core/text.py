"""Makes other people's text safe to print, to name a folder by and to fit a limit."""

import re
import unicodedata
from functools import lru_cache

MAX_SLUG_BYTES = 60
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell out what would steer a terminal."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def storable(text: str) -> str:
    """What was typed, without what no file or prompt can hold."""
    return encodable(text).replace("\0", "").strip()


def encodable(text: str) -> str:
    """Half a character, which JSON and file names can carry, becomes a question mark."""
    return text.encode(errors="replace").decode()


def without_colour(text: str) -> str:
    return _ESCAPE_SEQUENCE.sub("", text)


def one_line(text: str, limit: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clip(text: str, limit: int) -> str:
    """Keep the start and, since failures come last, more of the end."""
    if len(text) <= limit:
        return text
    start = limit // 4
    gap = f"\n[... {len(text) - limit:,} characters left out ...]\n"
    return text[:start] + gap + text[start - limit :]


@lru_cache(maxsize=4096)
def slug(title: str) -> str:
    letters = unicodedata.normalize("NFKC", title).lower()
    kept = "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in letters)
    short = "-".join(kept.split()).encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
    return short.rstrip("-") or "card"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_some(names: list[str] | tuple[str, ...], limit: int = 5) -> str:
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + more

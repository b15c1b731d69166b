"""Reads the labels of requirements and stories, such as R1 and US1, however they are written."""

import re
from collections.abc import Iterable

_LABELLED = re.compile(
    r"(?i)[`_*\[]?(R|US)-?0*(\d{1,3})\b[`_*\]]?(?: ?\([^()]*\))?[ :.)—–-]+(\S.*)"
)
_CITED = re.compile(
    r"(?i)\b(R|US)-?(\d{1,3})(?:(?: ?(?:[-–—…]|\.{2,3}|to|through) ?\1-?|[-–])(\d{1,3}))?\b"
)


def labelled_items(items: Iterable[str], prefix: str) -> list[tuple[str, str]]:
    """Return the label and the sentence of each item whose label has this prefix, "R" or "US"."""
    found = filter(None, map(_LABELLED.fullmatch, items))
    return [(prefix + match[2], match[3]) for match in found if match[1].upper() == prefix]


def cited_labels(text: str) -> set[str]:
    """Return every label that the text mentions. A range such as `R1-R3` includes R2."""
    return {
        f"{prefix.upper()}{number}"
        for prefix, first, last in _CITED.findall(text)
        for number in (int(first), *range(int(first), int(last or 0) + 1))
    }

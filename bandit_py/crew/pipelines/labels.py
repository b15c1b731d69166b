"""The labels of requirements and stories, R1 and US1, in the ways that they get written."""

import re
from collections.abc import Iterable

_LABELLED = re.compile(
    r"(?i)[`_*\[]?(R|US)-?0*(\d{1,3})\b[`_*\]]?(?: ?\([^()]*\))?[ :.)—–-]+(\S.*)"
)
_CITED = re.compile(
    r"(?i)\b(R|US)-?(\d{1,3})(?:(?: ?(?:[-–—…]|\.{2,3}|to|through) ?\1-?|[-–])(\d{1,3}))?\b"
)


def labelled(items: Iterable[str], prefix: str) -> list[tuple[str, str]]:
    """The label and the sentence of each item that has one."""
    found = (match for item in items if (match := _LABELLED.fullmatch(item)))
    return [(prefix + match[2], match[3]) for match in found if match[1].upper() == prefix]


def cited(text: str) -> set[str]:
    """`R1-R3` cites R2 too."""
    return {
        f"{prefix.upper()}{number}"
        for prefix, first, last in _CITED.findall(text)
        for number in (int(first), *range(int(first), int(last or 0) + 1))
    }

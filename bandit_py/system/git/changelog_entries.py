"""Puts in order the lines that two sides added at one place in a changelog.

Each entry stays whole and under its own heading. A heading that both added is written once.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise

_BULLET = re.compile(rb"\s*([-*+]|\d+[.)])\s")
# A Markdown or AsciiDoc heading, or a line of plain text that starts with a version or a date.
_HEADING = re.compile(rb"(#+|=+) |(?i:version |release |v)?\[?\d+[.-]\d+")
_UNDERLINE = re.compile(rb"([-=~^+*#])\1{2,}\s*\Z")
_RELEASE = re.compile(rb"\d+[.-]\d+")
_FENCE = b"```"

Lines = list[bytes]


@dataclass
class _Section:
    """A heading and the lines below it. The lines before the first heading have none."""

    release: bytes  # The latest heading, up to and with its own, that names a version or a date.
    heading: Lines
    blank_line: bytes = b""  # The one that stood before the heading, if any.
    body: Lines = field(default_factory=list)

    @property
    def key(self) -> tuple[bytes, bytes]:
        """Return what the same section has in common on both sides."""
        return self.release, self.heading[0].strip() if self.heading else b""


def keep_both(above: bytes, landed: bytes, added: bytes, is_spaced: bool) -> bytes:
    """Return the lines that both sides put below the text `above`, those that landed first.

    The added lines do go before a release that only the other side has, since they are no part of
    it. `is_spaced` says that this changelog has blank lines between its entries.
    """
    previous = above[above.rfind(b"\n", 0, -1) + 1 :]
    sections = _sections(previous, landed)
    unmatched = list(sections)
    place = 0
    for section in _sections(previous, added):
        twin = next((each for each in unmatched if each.key == section.key), None)
        if twin:
            unmatched = [each for each in unmatched if each is not twin]
            twin.body = _join(twin.body, section.body, is_spaced)
        ends = [i for i, each in enumerate(sections, 1) if each.release == section.release]
        place = max(ends, default=place)
        if not twin:
            while place < len(sections) and _is_newer(sections[place], section):
                place += 1
            sections.insert(place, section)
            place += 1
    lines: Lines = []
    for section in sections:
        if section.blank_line and (lines[-1] if lines else previous).strip():
            lines.append(section.blank_line)
        lines += section.heading + section.body
    return b"".join(lines)


def _is_newer(one: _Section, other: _Section) -> bool:
    """Tell whether both sections belong to releases, and the first to a later one."""
    first, second = (
        [(len(digits), digits) for digits in re.findall(rb"\d+", each.release)]
        for each in (one, other)
    )
    return bool(second) and first > second


def has_spaced_entries(text: bytes) -> bool:
    """Tell whether most of a changelog's neighbouring entries have a blank line between them."""
    entries = _entries(text.splitlines(keepends=True))
    gaps = [
        not one[-1].strip()
        for one, following in pairwise(entries)
        if _BULLET.match(one[0]) and _BULLET.match(following[0])
    ]
    return sum(gaps) * 2 > len(gaps)


def _sections(previous: bytes, text: bytes) -> list[_Section]:
    """Split the lines that follow the line `previous` at their headings."""
    lines = text.splitlines(keepends=True)
    sections = [_Section(b"", [])]
    is_code = False
    for before, line, after in zip([previous, *lines], lines, [*lines[1:], b""], strict=False):
        last = sections[-1]
        is_code ^= line.startswith(_FENCE)
        is_underlined = line[:1].strip() and _UNDERLINE.match(after) and not _BULLET.match(line)
        if last.heading and not last.body and _UNDERLINE.match(line):
            last.heading.append(line)
        elif not is_code and (_HEADING.match(line) or is_underlined):
            release = line.strip() if _RELEASE.search(line) else last.release
            sections.append(_Section(release, [line], b"" if before.strip() else before))
        else:
            last.body.append(line)
    return sections


def _join(first: Lines, second: Lines, is_spaced: bool) -> Lines:
    """Return the lines of two sections with one heading. What both start with is there once."""
    if _indent(second) > _indent(first):
        first, second = second, first  # Those lines continue the entry above them.
    known = _entries(first)
    new = _entries(second)
    shared = 0
    for one, other in zip(known, new, strict=False):
        if b"".join(one).strip() != b"".join(other).strip():
            break
        shared += 1
    rest = [line for entry in new[shared:] for line in entry]
    texts = {b"", *(b"".join(entry).strip() for entry in known)}
    if all(b"".join(entry).strip() in texts for entry in new):
        return first or second  # Nothing is new, as when this change has landed before.
    if not b"".join(first).strip():
        return second
    if not is_spaced and _BULLET.match(known[-1][0]) and _BULLET.match(rest[0]):
        # The blank lines that ended the list move to its new end.
        end = max(index for index, line in enumerate(first, 1) if line.strip())
        return first[:end] + rest + (first[end:] if rest[-1].strip() else [])
    if shared and first[-1].strip() and not new[shared - 1][-1].strip():
        rest.insert(0, new[shared - 1][-1])
    return first + rest


def _entries(lines: Lines) -> list[Lines]:
    """Split lines into list items and paragraphs, each with what is indented below it."""
    entries: list[Lines] = []
    for before, line in pairwise([b"", *lines]):
        may_start = line.strip() and (_BULLET.match(line) or not before.strip())
        if not entries or (may_start and _starts_entry(line, entries[-1][0])):
            entries.append([])
        entries[-1].append(line)
    return entries


def _starts_entry(line: bytes, opening: bytes) -> bool:
    """Tell whether a line is no part of the entry whose first line is `opening`."""
    return not _BULLET.match(opening) or _indent([line]) <= _indent([opening])


def _indent(lines: Lines) -> int:
    """Return how far the first line that is not blank is indented."""
    return next((len(line) - len(line.lstrip()) for line in lines if line.strip()), 0)

"""Reads what a person typed into a card's Markdown file, `card.md`.

Every block of the file ends in a field, stays in the body, or refuses the file with its line.
What stays in the body although it looks like a check or a criterion gets a notice.
"""

import re
from collections import Counter
from collections.abc import Callable, Container
from typing import Any

from bandit_py.core.cards.card_file_reader import CardReader
from bandit_py.core.cards.card_file_sections import read_with_labels, usual_section
from bandit_py.core.cards.card_file_writer import render_with_body
from bandit_py.core.cards.spec import Spec
from bandit_py.core.markdown import plain_markdown

_FRONT_MATTER = re.compile(r"\A---\n\n*+[\w-]+:.*\n(?:[\w-]+:.*\n|[ \t].*\n|- .*\n|\n)*+---\n")
_RENDERED_OPTIONS = "\n## Options\n\n- onto: "


def read_card(
    text: str, source: str, notify: Callable[[str], object] = lambda notice: None
) -> dict[str, Any]:
    """Return the fields of a new card's Spec, read from the Markdown of the file named `source`.

    `notify` is called with a notice for each part that unexpectedly stays in the body.
    """
    lines = _lines(text)
    body_lines = set[int]()
    # In a copy of a rendered file, only the usual spellings of a heading start a section.
    if _RENDERED_OPTIONS in "\n".join(lines):
        headings = {n for n, line in enumerate(lines) if re.match("#+ ", line)}
        usual = {n for n in headings if usual_section(lines[n].lstrip("#"))}
        body_lines = set(range(len(lines))) - usual
    return _read_fields(lines, source, body_lines, (), notify)


def read_edit(
    text: str, source: str, spec: Spec, notify: Callable[[str], object] = lambda notice: None
) -> dict[str, Any]:
    """Return the fields that a person changed in the file that was rendered from `spec`.

    Markdown cannot carry every value exactly, so the file is compared with its own earlier reading.
    """
    frame = _lines(render_with_body(spec, ""))
    before = _read_fields(frame, source, (), spec.checks, lambda notice: None) | {"body": spec.body}
    lines = _lines(text)
    # A heading that was in the body stays text, unless the card's own section needs that line.
    spare = Counter(plain_markdown(spec.body).split("\n")) & (Counter(lines) - Counter(frame))
    body_lines = set()
    for index, line in enumerate(lines):
        if spare[line] > 0:
            spare[line] -= 1
            body_lines.add(index)
    fields = _read_fields(lines, source, body_lines, spec.checks, notify)
    if fields["body"].strip() == plain_markdown(spec.body):
        fields["body"] = spec.body
    return {name: value for name, value in fields.items() if value != before.get(name)}


def _lines(text: str) -> list[str]:
    """Split Markdown into lines, and add the space that a first line `#Title` lacks."""
    return re.sub(r"\A(\n*)#(?=\w)", r"\1# ", plain_markdown(text)).split("\n")


def _read_fields(
    lines: list[str],
    source: str,
    body_lines: Container[int],
    known_checks: Container[str],
    notify: Callable[[str], object],
) -> dict[str, Any]:
    """Parse the lines of a card file into the fields of a Spec, and pass on the notices.

    No line whose index is in `body_lines` starts a section. A command in `known_checks` is
    accepted as it is.
    """
    text = "\n".join(lines)
    front = _FRONT_MATTER.match(text.lstrip("\n"))
    front_end = text[: text.index(front[0]) + len(front[0])].count("\n") if front else 0
    markdown = [""] * front_end + lines[front_end:]
    for index, line in enumerate(markdown):
        # A comment that the body leaves open must not hide the sections that were put after it.
        if index in body_lines and line.startswith("<!--") and "-->" not in line:
            markdown[index] = f"\\{line}"
    blocks, respelled = read_with_labels(markdown, source, "html_block", body_lines)
    reader = CardReader(source, lines, respelled, body_lines, known_checks)
    reader.read_front_matter(front_end)
    fields = reader.read(blocks)
    for notice in reader.notices:
        notify(notice)
    return fields

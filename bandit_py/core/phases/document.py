"""Reads a phase document: each `## Phase N: title` section is one card.

    ## Phase 2: Store the notes

    Depends on: Phase 1

    Any text, with sub-phases (`### Phase 2.1: ...`) and code, is the card's body.

    - [ ] A task. Each is a criterion; what is indented under it stays in the body.

    ### Acceptance criteria

    - A note survives a restart.

    ### Checks

    - `pytest tests/test_store.py`

`Depends on:` takes earlier phases (`Phase 1, Phase 3`, `1-3`) or `none`. Without it a phase comes
after the one before. A label may be a line (`**Checks:**`) in place of a heading. A check is a
command in backticks or a fenced block, under `Checks`, or else a line ``Check: `COMMAND` ``. No
other command in the text is run. Every block is in a card, in the introduction, or in a notice.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from bandit_py.core.cards.card_file_sections import read_with_labels
from bandit_py.core.errors import FactoryError
from bandit_py.core.markdown import (
    CHECKBOX,
    about_line,
    is_unclosed,
    paragraphs,
    plain_markdown,
    text_of,
)
from bandit_py.core.phases.parts import read_parts
from bandit_py.core.text import count

MAX_PHASES = 500
FORM = "`## Phase 1: Title`"
_ORNAMENT = r"(?:\[[ xX]\])?[\W_]*"
_HEADING = re.compile(
    rf"{_ORNAMENT}phase\s*(?P<number>[0-9]{{1,6}})(?P<sub>(?:\.[0-9]+)+[a-z]?|[a-z])?"
    r"(?:\s*(?P<aside>\([^()]*\)))?\s*(?:[:：—–]|-+\s|\.\s)\s*+(?P<title>\W*+\w.*)",
    re.IGNORECASE,
)
_FINAL = re.compile(
    rf"{_ORNAMENT}(?:final|last) phase\s*(?:[:：—–]|-+\s)\s*+(?P<title>\W*+\w.*)", re.IGNORECASE
)
# `## Phase overview` is some other section, but these were meant as phases.
_MEANT = re.compile(
    rf"{_ORNAMENT}phase(?:[\W_]*\d|\s*$|\s*:|\s+(?!overview|summary)\w+\s*:"
    r"|\s+(?:[a-z]|[ivx]+|one|two|three|four|five|six|seven|eight|nine|ten)\b)",
    re.IGNORECASE,
)
_BURIED = re.compile(r"^ {0,3}##\s*phase\s*\d", re.IGNORECASE)


@dataclass(frozen=True)
class Phase:
    """One phase of a document, with what its card needs."""

    number: int
    title: str
    line: int  # Of its heading, from 1.
    body: str
    accept: tuple[str, ...]
    checks: tuple[str, ...]
    after: tuple[int, ...]  # The numbers of earlier phases.


@dataclass
class _Section:
    """The lines and Markdown blocks under one phase's heading."""

    number: int
    title: str
    start: int
    end: int
    blocks: list[Any]


def read_phases(
    text: str, source: str, notify: Callable[[str], object] = lambda notice: None
) -> list[Phase]:
    """Return the phases in the document's order. Any fault refuses the whole text.

    `notify` is called for each part that is in no card, or is not what it seems meant to be.
    """
    lines = plain_markdown(text).split("\n")
    phases: list[Phase] = []
    # A rule right under a line of text is far more common here than an underlined heading.
    blocks, respelled = read_with_labels(lines, source, without="lheading")
    sections = _sections(blocks, lines, source)
    notices = [*_outside_phases(blocks, sections), *_unseen_phases(sections, lines)]
    for section in sections:
        earlier = [phase.number for phase in phases]
        parts = read_parts(section.blocks, respelled, earlier, source)
        notices += parts.notices
        kept = (lines[n] for n in range(section.start + 1, section.end) if n not in parts.taken)
        phases.append(
            Phase(
                section.number,
                section.title,
                section.start + 1,
                _trimmed("\n".join(kept)),
                tuple(dict.fromkeys(parts.accept)),
                tuple(dict.fromkeys(parts.checks)),
                tuple(earlier[-1:] if parts.after is None else parts.after),
            )
        )
    for index, message in sorted(notices):
        notify(about_line(source, lines, index, message))
    return phases


def introduction(text: str, first: Phase) -> str:
    """Return what the document says before its first phase, without its title and comments."""
    lines = plain_markdown(text).split("\n")[: first.line - 1]
    before = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", "\n".join(lines))
    return _trimmed(re.sub(r"\A\s*# .*", "", before))


def _trimmed(text: str) -> str:
    """Return the text without the space around it and without a closing `---` rule."""
    return text.strip().removesuffix("\n---").strip()


def _outside_phases(blocks: list[Any], sections: list[_Section]) -> Iterator[tuple[int, str]]:
    """Yield a notice for each section that no card gets, and for tasks before the first phase."""
    inside = {node.map[0] for section in sections for node in section.blocks}
    inside |= {section.start for section in sections}
    tasks: dict[int, int] = {}  # How many there are, by the line that starts their section.
    start = 0
    for node in (node for node in blocks if node.map[0] not in inside):
        if node.type == "heading" and node.tag in ("h1", "h2"):
            start = node.map[0]
        found = sum(1 for part in paragraphs(node) if CHECKBOX.match(text_of(part)))
        tasks[start] = tasks.get(start, 0) + found
    for start, number in tasks.items():
        advice = f"To make a card of it, write it like {FORM}."
        if start > sections[0].start:
            content = f", with its {count(number, 'task')}" if number else ""
            yield start, f"is no phase, and is left out of every card{content}. {advice}"
        elif number:
            yield start, f"has {count(number, 'task')} that no card has to do. {advice}"


def _unseen_phases(sections: list[_Section], lines: list[str]) -> Iterator[tuple[int, str]]:
    """Yield a notice for each bold, underlined or deeper line that reads like a further phase."""
    numbers = {section.number for section in sections}
    for section in sections:
        for node in section.blocks:
            if node.type not in ("heading", "paragraph"):
                continue
            for index in range(*node.map):
                line = lines[index].replace("**", "")
                match = _HEADING.fullmatch(line)
                if _FINAL.fullmatch(line) or (match and int(match["number"]) not in numbers):
                    cause = f"stays in the text of Phase {section.number}"
                    yield index, f"{cause}. To make a card of it, write it like {FORM}."


def _sections(blocks: list[Any], lines: list[str], source: str) -> list[_Section]:
    """Group a document's blocks by phase, in the document's order.

    Raise if a phase's heading is malformed or repeated, or if there are no phases or too many.
    """
    found: dict[int, _Section] = {}
    # Phase headings of another level: the number, the line, and whether it is inside a phase.
    strays: list[tuple[int, int, bool]] = []
    current = None
    for node in blocks:
        start = (node.map or (0, 0))[0]
        _refuse_buried(node, lines, source)
        heading = node.children[0].content.replace("**", "") if node.type == "heading" else ""
        if found and node.tag == "h2" and (final := _FINAL.fullmatch(heading)):
            heading = f"Phase {max(found) + 1}: {final['title']}"
        match = _HEADING.fullmatch(heading)
        number = int(match["number"]) if match else -1
        if match and not match["sub"] and node.tag != "h2":
            strays.append((number, start, bool(current)))
        is_inside = match and match["sub"] and current and current.number == number
        if node.type != "heading" or node.tag not in ("h1", "h2") or is_inside:
            if current:
                current.blocks.append(node)
            continue
        if current:
            current.end = start
            current = None
        if node.tag == "h2" and match and not match["sub"]:
            if number in found:
                cause = f"repeats the number of line {found[number].start + 1}"
                raise _refusal(source, lines, start, cause, "Give each phase its own number")
            title = " ".join(f"{match['title']} {match['aside'] or ''}".split())
            current = _Section(number, title, start, len(lines), [])
            found[number] = current
        elif node.tag == "h2" and _MEANT.match(heading):
            cause = f"is outside Phase {number}" if match else "is not a phase heading"
            raise _refusal(source, lines, start, cause)
    for number, start, is_swallowed in strays:
        if number not in found and (is_swallowed or not found):
            raise _refusal(source, lines, start, "is not a `##` heading")
    if not found:
        raise FactoryError(f"{source} has no phase, from line 1 on. Start each like {FORM}.")
    if len(found) > MAX_PHASES:
        raise FactoryError(f"{source} has {len(found):,} phases, over {MAX_PHASES}. Split it.")
    return list(found.values())


def _refuse_buried(node: Any, lines: list[str], source: str) -> None:
    """Raise if a block hides a phase's heading, which would silently merge two phases."""
    start, end = node.map or (0, 0)
    if node.type == "fence":
        if is_unclosed(node, lines) and any(map(_BURIED.match, lines[start:end])):
            raise _refusal(source, lines, start, "hides the phases below it", "Close the fence")
    elif node.type != "heading" and not lines[start].lstrip().startswith("<!--"):
        fenced = {n for part in node.walk() if part.type == "fence" for n in range(*part.map)}
        for number in range(start, end):
            if number not in fenced and _BURIED.match(lines[number]):
                advice = f"Write it like {FORM}, at the margin, after a blank line"
                raise _refusal(source, lines, number, "is not read as a heading", advice)


def _refusal(
    source: str, lines: list[str], index: int, cause: str, advice: str = f"Write it like {FORM}"
) -> FactoryError:
    """Return an error that quotes line `index`, and gives the cause and the advice."""
    return FactoryError(about_line(source, lines, index, f"{cause}. {advice}."))

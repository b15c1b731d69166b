"""A card's change, and the comments on its lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from aiohttp import web

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.inspect.shown_change import WHOLE_FILES, ShownFile, raw_patch, read_change
from bandit_py.actions.steer.retry import retry
from bandit_py.core.attempts.findings import attempt_findings
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.questions import open_question
from bandit_py.core.describe.findings import Finding, break_findings, finding, probe_findings
from bandit_py.core.describe.grading import chief_findings, claim_findings
from bandit_py.core.describe.line_comments import read_comments, review_note
from bandit_py.core.describe.story_entries import change_summary
from bandit_py.core.errors import FactoryError
from bandit_py.core.text import count
from bandit_py.web.code_lines import CodeLine, Highlighter, has_hidden, visible
from bandit_py.web.routing import ATTEMPT, CARD, Outcome, Visit, action, page

MAX_LINES = 20_000  # On one page.
MAX_LINE_CHARACTERS = 1_000  # The page of a single file cuts no line.


class DrawnHunk(NamedTuple):
    """A run of lines, and what lies before it."""

    skipped: int  # The unchanged lines since the last hunk.
    section: str  # The function that it is in, as git guesses it.
    lines: list[CodeLine]


class DrawnFile(NamedTuple):
    """A file with as many of its lines as fit on the page."""

    shown: ShownFile
    hunks: list[DrawnHunk]
    cut_lines: int
    has_hidden: bool  # Its name or a line that it gains holds a character that cannot be seen.
    probes_by_line: dict[int, list[str]]  # Of the survivors whose lines are drawn.


def show_diff(visit: Visit) -> web.Response:
    """Return the card's diff, or with `file` that one file, which is whole with `whole`."""
    card = read_card(visit.factory, visit.number)
    key = visit.fields.get("file")
    is_whole = key is not None and "whole" in visit.fields
    attempt = _attempt_of(visit)
    options = [WHOLE_FILES] if is_whole else []
    change = read_change(visit.factory, card, *options, attempt=attempt)
    text = "" if visit.is_update else change.text()
    files = [file for file in change.files(text) if key in (None, file.diff.key)]
    if key is not None and not (files or visit.is_update):
        raise FactoryError(f"That file is no longer in card {card.id}'s change. Open its diff.")
    among_attempts = attempt_findings(change.card) if attempt is None else []
    highlighter = Highlighter(MAX_LINE_CHARACTERS if key is None else None)
    return visit.html(
        "diff.html" if attempt is None else "attempt_diff.html",
        attempt=attempt,
        card=card,
        change=change,
        version=change.version,
        files=list(_draw(files, highlighter, is_alone=key is not None)),
        is_one_file=key is not None,
        is_whole=is_whole,
        is_redacted=text != change.patch,
        summary=change_summary(change.card),
        findings=[*among_attempts, *_findings(change.card)],
        question=open_question(card),
        consequence=_describe_sending(card),
        visible=visible,
    )


def show_patch(visit: Visit) -> web.Response:
    """Return the card's change as plain text."""
    patch = raw_patch(visit.factory, read_card(visit.factory, visit.number), _attempt_of(visit))
    return web.Response(body=patch, content_type="text/plain", charset="utf-8")


def send_comments(visit: Visit) -> Outcome:
    """Send the comments on lines, and the remark on the whole, to the actor as one retry."""
    comments = read_comments(visit.fields.get("comments", "[]"))
    note = review_note(visit.fields.get("remark", ""), comments)
    if not note:
        raise FactoryError("There is nothing to send. Comment on a line, or write a note.")
    retry(visit.factory, visit.number, note, {})
    sent = count(len(comments), "comment") if comments else "your note"
    return Outcome(f"Card {visit.number} goes back to the actor with {sent}.")


def _attempt_of(visit: Visit) -> int | None:
    """Return the number of the attempt in the address, or None if it is about the card's work."""
    return int(visit.fields["attempt"]) if visit.fields.get("attempt", "").isdecimal() else None


def _findings(card: Card) -> list[Finding]:
    """Return what to keep in mind while reading: why the gate is red, concerns and probes."""
    gate = card.attempt.gate
    if gate is None:
        return []
    return [
        *([finding("Red", gate.cause, is_warning=True)] if gate.cause else []),
        *chief_findings(card),
        *break_findings(gate),
        *claim_findings(card),
        *probe_findings(gate),
    ]


def _describe_sending(card: Card) -> str:
    """Return what happens to the card, as it stands, when comments are sent."""
    if card.is_landing:
        return "The card is landing at this moment. Your comments are kept: send them after that."
    if card.step:
        return "Sending stops the step that is running. The actor starts again with your comments."
    if card.column == "done":
        return "Sending reopens the card. Its commit stays, and the actor makes a further change."
    if card.column == "cancelled":
        return "Sending reopens the cancelled card."
    if open_question(card):
        return "The card has asked a question, and takes what you send as your answer."
    return "The actor gets all of it together, as one retry."


def _draw(
    files: Sequence[ShownFile], highlighter: Highlighter, *, is_alone: bool
) -> Iterator[DrawnFile]:
    """Yield the files with their lines. Among others, one that does not fit gets no lines."""
    room = MAX_LINES
    for file in files:
        diff = file.diff
        size = sum(map(len, diff.hunks))
        hunks = _draw_hunks(file, highlighter, room) if is_alone or size <= room else []
        lines = [line for hunk in hunks for line in hunk.lines]
        room -= len(lines)
        numbers = {line.new for line in lines} if file.is_as_probed else set()
        probes: dict[int, list[str]] = {}
        for probe in file.survivors:
            if probe.line in numbers:
                probes.setdefault(probe.line, []).append(probe.text)
        gained = (line.value.rstrip("\r\n") for h in diff.hunks for line in h if line.is_added)
        is_suspect = has_hidden(diff.path) or any(map(has_hidden, gained))
        yield DrawnFile(file, hunks, size - len(lines), is_suspect, probes)


def _draw_hunks(file: ShownFile, highlighter: Highlighter, room: int) -> list[DrawnHunk]:
    """Return the file's hunks, with at most `room` lines in all."""
    drawn = []
    next_line = 1
    for hunk in file.diff.hunks:
        if lines := highlighter.lines(file.diff.path, hunk, room):
            skipped = max(hunk.target_start - next_line, 0)
            drawn.append(DrawnHunk(skipped, hunk.section_header.rstrip("\r"), lines))
        next_line = hunk.target_start + hunk.target_length
        room -= len(lines)
    return drawn


ROUTES = (
    page(f"{CARD}/diff", show_diff),
    page(f"{CARD}/diff.patch", show_patch),
    page(f"{ATTEMPT}/diff", show_diff),
    page(f"{ATTEMPT}/diff.patch", show_patch),
    action(f"{CARD}/comments", send_comments),
)

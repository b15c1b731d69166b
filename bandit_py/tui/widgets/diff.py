"""A patch, with line numbers and the colours of its language."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from rich.console import Console
from rich.syntax import Syntax

from bandit_py.core.describe.diffs import guarded_first
from bandit_py.core.text import count, printable
from bandit_py.tui.widgets.pager import BLANK, MAX_LINE_CHARACTERS, MAX_LINES, Part, Row, line

MAX_HIGHLIGHTED_CHARACTERS = 300  # In a line. Some lexers take very long over a long one.
_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})\S* @@(.*)")
_SKIPPED_HEADERS = ("index ", "--- ", "+++ ")
_SIGN_STYLES = {"+": ("good", "on added"), "-": ("bad", "on removed")}


def diff_rows(patch: str, guarded: Sequence[str], number: int) -> list[Row]:
    """Return the rows of a card's patch, guarded files first, under a warning if any is cut."""
    every_row = (
        row
        for path, text in guarded_first(patch, guarded)
        for row in _file_rows(path, text, path in guarded)
    )
    rows = list(islice(every_row, MAX_LINES))
    cuts = []
    if long := sum(any(len(text) > MAX_LINE_CHARACTERS for text, _ in row.parts) for row in rows):
        cuts.append(f"{count(long, 'line')} cut at {MAX_LINE_CHARACTERS:,} characters")
    if next(every_row, None) is not None:
        cuts.append(f"only the first {MAX_LINES:,} lines")
        rows.append(line(f"… The rest: factory diff {number}", "needs"))
    if cuts:
        warning = f"Not the whole diff: {', and '.join(cuts)}. See it all: factory diff {number}"
        return [line(warning, "bold needs", 3), BLANK, *rows]
    return rows or [line("Nothing has been changed.", "quiet")]


def _file_rows(path: str, text: str, is_guarded: bool) -> Iterator[Row]:
    """Yield one file's part of a patch: a heading with its counts, its notes, and its hunks."""
    head, _, hunks = text.partition("\n@@")
    lines = f"@@{hunks}".removesuffix("\n").split("\n") if hunks else []
    added = sum(1 for each in lines if each.startswith("+"))
    removed = sum(1 for each in lines if each.startswith("-"))
    name = (f" {path}", "bold"), ("  ◆ guarded" if is_guarded else "", "bold needs")
    yield Row(name, right=((f"+{added}", "good"), (f" -{removed} ", "bad")), fill="on chosen")
    notes = (
        each for each in head.split("\n")[1:] if each and not each.startswith(_SKIPPED_HEADERS)
    )
    yield from (line(f" {note}", "quiet") for note in notes)
    yield from _hunk_rows(path, lines)
    yield BLANK


def _hunk_rows(path: str, lines: Sequence[str]) -> Iterator[Row]:
    """Yield the lines of a file's hunks, highlighted, with their old and new line numbers."""
    lexer = Syntax("", Syntax.guess_lexer(path)).lexer or "text"
    syntax = Syntax("", lexer, theme="ansi_light")
    console = Console()
    old = 0
    new = 0
    for each in lines:
        sign = each[:1]
        code = each[1:].removesuffix("\r")
        if hunk := _HUNK.match(each):
            old = int(hunk[1])
            new = int(hunk[2])
            yield line(f"{'···':>9}  {hunk[3]}", "quiet")
        elif sign == "\\":
            yield line(f"{'':11}{code}", "italic quiet")
        else:
            colour, fill = _SIGN_STYLES.get(sign, ("quiet", ""))
            place = f"{'' if sign == '+' else old:>4} {'' if sign == '-' else new:>4} "
            gutter = (place, "quiet"), (f"{sign or ' '} ", f"bold {colour}")
            parts = _highlighted(code, syntax, console)
            yield Row(parts, gutter, fill=fill, max_lines=MAX_LINES, hanging_indent=True)
            if sign != "+":
                old += 1
            if sign != "-":
                new += 1


def _highlighted(code: str, syntax: Syntax, console: Console) -> tuple[Part, ...]:
    """Return a line of code as syntax-coloured parts, or as one plain part if it is very long."""
    if len(code) > MAX_HIGHLIGHTED_CHARACTERS:
        return ((code, ""),)
    text = syntax.highlight(printable(code))
    text.remove_suffix("\n")
    return tuple((each.text, str(each.style or "")) for each in text.render(console))

"""A patch, with line numbers and the colours of its language."""

import re
from collections.abc import Iterator, Sequence

from rich.console import Console
from rich.syntax import Syntax

from bandit_py.core.describe.diffs import guarded_first
from bandit_py.core.text import printable
from bandit_py.tui.widgets.pager import BLANK, MAX_LINES, Part, Row, line

MAX_HIGHLIGHTED_CHARACTERS = 300  # In a line. Some lexers take very long over a long one.
_HUNK = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})\S* @@(.*)")
_NOISE = ("index ", "--- ", "+++ ")
_SIDES = {"+": ("good", "on added"), "-": ("bad", "on removed")}


def diff_rows(patch: str, guarded: Sequence[str], number: int) -> list[Row]:
    rows: list[Row] = []
    for path, text in guarded_first(patch, guarded):
        for row in _file(path, text, path in guarded):
            if len(rows) == MAX_LINES:
                return [*rows, line(f"… The rest: factory diff {number}", "needs")]
            rows.append(row)
    return rows or [line("Nothing has been changed.", "quiet")]


def _file(path: str, text: str, is_guarded: bool) -> Iterator[Row]:
    head, _, hunks = text.partition("\n@@")
    lines = f"@@{hunks}".removesuffix("\n").split("\n") if hunks else []
    added, removed = (sum(each.startswith(sign) for each in lines) for sign in "+-")
    name = (f" {path}", "bold"), ("  ◆ guarded" * is_guarded, "bold needs")
    yield Row(name, right=((f"+{added}", "good"), (f" -{removed} ", "bad")), fill="on chosen")
    notes = (each for each in head.split("\n")[1:] if each and not each.startswith(_NOISE))
    yield from (line(f" {note}", "quiet") for note in notes)
    lexer = Syntax("", Syntax.guess_lexer(path)).lexer or "text"
    syntax, console, old, new = Syntax("", lexer, theme="ansi_light"), Console(), 0, 0
    for each in lines:
        sign, code = each[:1], each[1:].removesuffix("\r")
        if hunk := _HUNK.match(each):
            old, new = int(hunk[1]), int(hunk[2])
            yield line(f"{'···':>9}  {hunk[3]}", "quiet")
        elif sign == "\\":
            yield line(f"{'':11}{code}", "italic quiet")
        else:
            ink, fill = _SIDES.get(sign, ("quiet", ""))
            place = f"{'' if sign == '+' else old:>4} {'' if sign == '-' else new:>4} "
            gutter = (place, "quiet"), (f"{sign or ' '} ", f"bold {ink}")
            parts = _highlighted(code, syntax, console)
            yield Row(parts, gutter, fill=fill, most=MAX_LINES, hangs=True)
            old, new = old + (sign != "+"), new + (sign != "-")
    yield BLANK


def _highlighted(code: str, syntax: Syntax, console: Console) -> tuple[Part, ...]:
    if len(code) > MAX_HIGHLIGHTED_CHARACTERS:
        return ((code, ""),)
    text = syntax.highlight(printable(code))
    text.remove_suffix("\n")
    return tuple((each.text, str(each.style or "")) for each in text.render(console))

"""Reads the shell command that a reply gives under `VERIFICATION_COMMAND`."""

import re
import textwrap
from itertools import islice
from typing import NamedTuple

from bandit_py.core.cards.keyword_lines import BULLET, FENCE, MAX_LINE_CHARACTERS, Entry
from bandit_py.core.cards.reply_prose import NEGATIONS, says_nothing
from bandit_py.core.shell import is_complete

MAX_REMARK_STARTS = 5  # On one line. Each costs a parse.
# A remark starts with a bracket where a shell allows none, with a dash that no program takes, or
# with a hyphen or a comma and the words that the prompt uses.
_REMARK = (
    r"(?<![;&\s])(?<!\btime)\s++(?:[*_]{0,2}\((?=[^()].*\))|[–—→←]\s"
    r"|(?:--?|->) (?:(?:this|it|which) )?(?:fails|passes) )|, (?:which|this|it) (?:fails|passes) "
)
# It may follow a few plain words, as in "docs only, nothing to run".
_DENIAL = rf"(?i)[*_(]*+(?:[a-z][a-z -]*+, )?(?:{NEGATIONS})(?:[*_.,;:)]*+(?:\s|$)|[–—])"
# A capitalised word and then more plain words, as no program's name and arguments are.
_SENTENCE = r"\(?[A-Z][a-z-]*[a-z][,:;]?(?: [a-z][a-z-]*+[,:;.)]?(?= |$)){2}"
_INTRODUCTION = r"[A-Z][a-z]++(?: [a-z]++)*+:? (?=`)"  # As in: Run `make test`.
_ANOTHER_COMMAND = r"(?:\W|and|then|or)*`"


class Command(NamedTuple):
    """A command, or None if the reply gives none, and how many lines of the reply it takes."""

    text: str | None
    lines: int


def read_command(entry: Entry) -> Command:
    """Return the entry's command: a fenced block, a code span, or a whole shell statement."""
    lines = [entry.line.value, *entry.below]
    start = 0
    if not lines[0] or (lines[0].endswith(":") and any(map(FENCE.fullmatch, lines[1:3]))):
        start = next((n for n, line in enumerate(lines) if n and line.strip()), 0)
    indent = re.match(r"\s*", lines[start])
    lines = [line.removeprefix(indent[0] if indent else "") for line in lines[start:]]
    lines[0] = re.sub(rf"^(?:{BULLET})?(?:\$ |{_INTRODUCTION})?", "", lines[0])
    if FENCE.fullmatch(lines[0]):
        text, length = _fenced(lines)
    elif lines[0].startswith(("`", "**`")):
        text, length = _code_span(lines)
    elif lines[0].startswith((">", "#")) or _is_prose(lines[0]):
        return Command(None, 1)
    else:
        text, length = _statement(lines)
    if not text or len(text) > MAX_LINE_CHARACTERS or _is_prose(text):
        return Command(None, start + length)
    return Command(text.replace("\0", ""), start + length)


def _is_prose(text: str) -> bool:
    """Tell whether the text is words for a reader, such as "Not applicable", and no command."""
    if text == ":" or re.match(r"false\s*[;|&]", text):  # These are real commands.
        return False
    is_placeholder = text.startswith("<") or not re.search(r"\w|^\./", text)
    if re.match(_DENIAL, text) or re.match(_SENTENCE, text):
        return True
    return (is_placeholder or text[0].isalpha()) and says_nothing("", text)


def _fenced(lines: list[str]) -> Command:
    """Return the inside of the fenced block that the lines start with."""
    mark = lines[0].strip()[:3]
    for end, line in enumerate(lines[1:], 1):
        if line.strip().startswith(mark) and not line.strip(f" \t{mark}"):
            script = textwrap.dedent("\n".join(lines[1:end])).strip()
            if script.startswith("$ "):  # A terminal's prompt, and maybe its output below.
                script = _statement(script[2:].split("\n")).text or ""
            return Command(script, end + 1)
    return Command(None, 1)


def _code_span(lines: list[str]) -> Command:
    """Return the inside of the backticks, since a shell would run that and then its output."""
    text = "\n".join(lines).removeprefix("**")
    mark = text[: len(text) - len(text.lstrip("`"))]
    inside, closed, rest = text.removeprefix(mark).partition(mark)
    remark = rest.partition("\n")[0]
    if not closed or re.match(_ANOTHER_COMMAND, remark.partition("(")[0]):
        return Command(None, 1)
    return Command(inside.strip().removeprefix("$ "), inside.count("\n") + 1)


def _statement(lines: list[str]) -> Command:
    """Return the fewest lines that a shell takes as complete, without any remark after them.

    If none are complete, return the first, so that the shell's own error reaches the actor.
    """
    above = ""
    for number, line in enumerate(lines, 1):
        if len(above) + len(line) > MAX_LINE_CHARACTERS:
            break
        remarks = islice(re.finditer(_REMARK, line), MAX_REMARK_STARTS)
        for end in (*(remark.start() for remark in remarks), len(line)):
            if is_complete(above + line[:end]):
                return Command((above + line[:end]).strip(), number)
        above += line + "\n"
    return Command(lines[0].strip(), 1)

"""Finds the keyword lines of a reply, whatever Markdown is around them, and where a value ends."""

import re
from dataclasses import dataclass

MAX_LINE_CHARACTERS = 4_000
MAX_VALUE_LINES = 200
BULLET = r"(?:[-*+•]|\d{1,3}[.)])\s+"
FENCE = re.compile(r"\s*+(`{3,}+|~{3,}+)[\w -]*+")
_KEYWORDS = (
    r"criterion[ _]?#?\d{1,4}|verdict|confidence|verification[ _]command|blocked|test[ _]change"
    r"|decision|summon|mission|triage|route|skill"
    # Only in capitals: "Note:" and "Question:" are ordinary prose.
    r"|(?-i:NO[ _]TEST|CONCERN[ _]?#?\d{1,4}|NOTE|QUESTION(?: \d)?|NO[ _]CHANGE|COMMIT[ _]MESSAGE"
    r"|FOLLOW(?:[ _]|-)UP|READING)"
).replace("[ _]", r"(?:[ _]|\\_)")
_EMOJI = r"\u2600-\u27bf\ufe0f\U0001f300-\U0001faff"
# A line that starts with `>` is a quotation, and `+WORD` a line of a diff: both stay unread.
_KEYWORD_LINE = (
    rf"(?i)(?P<lead>[\s\ufeff#•{_EMOJI}-]*+(?:[*+]\s++|\d++[.)]\s++)?[\s{_EMOJI}]*+)"
    rf"(?P<open>[*_`]*+)(?P<keyword>{_KEYWORDS})(?P<early>[*_`]*+)"
    r"(?:(?<=\d) \([^()]*+\)(?P<after_label>[*_`]*+))?"
    r"\s*+(?:(?P<colon>[:：]|(?<=(?-i:NO_CHANGE) )[–—-])"
    r"(?P<late>[*_`]++(?=\s|$))?\s*+(?P<value>.*))?"
)
_HEADING_OR_RULE = re.compile(r"#{1,6} .*|[-*_=]{3,}|\*\*[^*]+:\*\*|\*\*[^*]+\*\*:")


@dataclass(frozen=True)
class KeywordLine:
    """A line such as `**Verdict:** pass`."""

    keyword: str  # In lower case, with no separators.
    value: str  # What stands on the line itself, without the Markdown around it.
    is_capitals: bool
    is_bullet: bool


@dataclass(frozen=True)
class Entry:
    """A keyword line in its place in a reply, with the lines over which its value may run."""

    line: KeywordLine
    number: int  # From 0.
    below: list[str]  # Up to the next keyword line that can end the value.

    def paragraph(self) -> list[str]:
        """Return the value line by line, the keyword's own line first, even if that is empty."""
        taken = [self.line.value]
        last = self.line.value
        for line in self.below:
            is_awaited = not last or last.endswith(":")
            if keyword_line(line) or _HEADING_OR_RULE.fullmatch(line.strip()):
                break
            if not (is_awaited or self._continues(line)):
                break
            taken.append(line)
            if line.strip() and not FENCE.fullmatch(line):
                last = line.strip()
        return taken

    def first_line(self) -> str:
        """Return the first line of the value. A quoted one gives nothing, as an echo would not."""
        for line in self.paragraph():
            if line.strip() and not FENCE.fullmatch(line):
                text = re.sub(f"^{BULLET}", "", line.strip()[:MAX_LINE_CHARACTERS])
                return "" if text.startswith(">") else unwrap(text)
        return ""

    def _continues(self, line: str) -> bool:
        """Tell whether a line goes on with the value above it: wrapped, indented or as its list."""
        if re.match(BULLET, line):
            return not self.line.is_bullet
        if not line.strip():
            return False
        # A value that starts below its keyword is a paragraph of its own.
        return not self.line.value or line[0].isspace() or line[0].islower()


def keyword_line(line: str) -> KeywordLine | None:
    """Return the line as a keyword line, or None if it is ordinary text."""
    text = line.strip()[:MAX_LINE_CHARACTERS].replace("\0", "")
    match = re.fullmatch(_KEYWORD_LINE, text)
    if not match:
        return None
    keyword = re.sub(r"[ _#\\-]", "", match["keyword"].lower())
    if keyword.startswith("question"):
        keyword = "question"  # Without its number.
    is_capitals = match["keyword"].isupper()
    is_bullet = bool(re.search(r"[-*+•\d]", match["lead"]))
    is_heading = not is_bullet and bool("#" in match["lead"] or "*" in match["open"])
    if not (match["colon"] or (is_heading and (is_capitals or keyword == "verificationcommand"))):
        return None
    if keyword == "blocked" and not is_capitals and (is_bullet or line[0].isspace()):
        return None
    value = match["value"] or ""
    if keyword == "verificationcommand" and len(line) > MAX_LINE_CHARACTERS:
        value = "none"  # The start of a command is another command.
    late = match["late"] or ""
    if late.startswith("`") and not match["open"]:  # It opens a command of several lines.
        value = f"{late} {value}"
    elif match["open"] and not (match["early"] or match["after_label"] or late):
        value = value.removesuffix(match["open"][::-1])
    return KeywordLine(keyword, unwrap(unwrap(value.strip())), is_capitals, is_bullet)


def find_entries(lines: list[str]) -> list[Entry]:
    """Return the reply's keyword lines in their order, each with the lines below it."""
    found = {n: read for n, line in enumerate(lines) if (read := keyword_line(line))}
    entries = []
    end = len(lines)
    question_end = end  # A `NOTE` among a question's options is part of it.
    for number, line in reversed(found.items()):
        stop = question_end if line.keyword == "question" else end
        below = lines[number + 1 : min(stop, number + 1 + MAX_VALUE_LINES)]
        # In a row of keyword lines, an empty one before a gap was left blank on purpose.
        if not line.value and number - 1 in found and not "".join(below[:1]).strip():
            is_blank = line.keyword != "question" and lines[number].lstrip()[0].isalpha()
            below = [] if is_blank else below
        entries.append(Entry(line, number, below))
        # A line such as `route: /a` may be part of a command or a question, so it ends neither.
        if line.is_capitals:
            end = number
            if line.keyword != "note":
                question_end = number
    return entries[::-1]


def unwrap(value: str) -> str:
    """Return the value without one pair of `**` or backticks around the whole of it."""
    if mark := re.match(r"\*\*|`{1,3}", value):
        inside, closed, rest = value[mark.end() :].partition(mark[0])
        if closed and inside and rest in ("", "."):
            return inside.strip()
    return value

"""Reads the keyword lines of an agent's reply."""

import re
from typing import Any, Literal, get_args

from bandit_py.core.record import Record
from bandit_py.core.text import one_line

Verdict = Literal["pass", "fail", "uncertain"]
Decision = Literal["proceed", "amend", "reject"]
Triage = Literal["fixable", "prerequisite"]
Route = Literal["retry", "specialist", "amend", "escalate"]

MAX_LINE_CHARACTERS = 4_000
MAX_CRITERIA = 1_000
_KEYWORDS = (
    r"criterion[ _]?#?\d{1,4}|verdict|confidence|verification[ _]command|blocked|test[ _]change"
    r"|decision|summon|mission|triage|route|skill"
)
# A line that starts with `>` is a quotation, and `+WORD` a line of a diff: both stay unread.
_KEYWORD_LINE = re.compile(
    rf"[\s\ufeff#•-]*(?:[*+]\s+|\d+[.)]\s+)?(?P<open>[*_`]*)(?P<keyword>{_KEYWORDS})"
    r"(?P<early>[*_`]*)\s*:(?P<late>[*_`]+(?=\s))?\s*(?P<value>.*)",
    re.IGNORECASE,
)
# One word, unless a list of the alternatives follows, as in an echoed instruction.
_CHOICE = re.compile(
    r"[^\w~]*+_*+([a-z]++)(?!\?|[*_`\"' ]*+(?:[|/,]|or\b)\W*+"
    r"(?:pass|fail|uncertain|unmet|met|proceed|amend|reject|fixable|prerequisite|retry|specialist"
    r"|escalate)\b(?! criteri| the\b))"
)
# Neither a range, a fraction nor a number that was cut off.
_NUMBER = re.compile(r"[*_`~]*+(\d++(?:[.,]\d++)?+|\.\d++) ?+(%?+)(?!(?:\.\.|[-–/]|to|out of) ?\d)")
_NOTHING = re.compile(
    r"\W*+(?:no|nothing|false|not blocked)?\W*+|\W*+(?:none|n/?a)(?:\W*+|\s*+[-–—(.,;].*)|<.*>",
    re.IGNORECASE,
)
# A command in a fence of its own, under its keyword.
_FENCED_COMMAND = re.compile(
    r"(verification[ _]command[*_]{0,2}:[*_]{0,2})\s{1,9}```\w{0,9}\r?\n([^\n]{1,4000}+)\n *```",
    re.IGNORECASE,
)
_UNMET = ("unmet", "not", "partly", "partially")


class Reply(Record):
    verification_command: str | None = None
    blocked: str | None = None
    test_change: str | None = None
    verdict: Verdict | None = None
    confidence: float | None = None
    criteria: dict[int, bool] | None = None
    decision: Decision | None = None
    summon: str | None = None
    mission: str | None = None
    skill: str | None = None
    triage: Triage | None = None
    route: Route | None = None

    @property
    def sound_verdict(self) -> Verdict | None:
        """A pass beside an unmet criterion contradicts itself, so it is no verdict."""
        unmet = not all((self.criteria or {}).values())
        return None if self.verdict == "pass" and unmet else self.verdict


def read_reply(text: str) -> Reply:
    """The last line of each kind counts."""
    text = _FENCED_COMMAND.sub(r"\1 \2", text)
    lines = dict(filter(None, map(keyword_line, text.split("\n"))))
    criteria = {
        int(keyword.removeprefix("criterion")): word == "met"
        for keyword, value in list(lines.items())[:MAX_CRITERIA]
        if keyword.startswith("criterion") and (word := _choice(value, ("met", *_UNMET)))
    }
    choices = {"verdict": Verdict, "decision": Decision, "triage": Triage, "route": Route}
    chosen: dict[str, Any] = {
        keyword: _choice(lines.get(keyword, ""), get_args(words))
        for keyword, words in choices.items()
    }
    guest = re.search(
        r"[\w-]{1,40}", (_reason(lines.get("summon", "")) or "").lower().removeprefix("the ")
    )
    skill = re.fullmatch(r"([a-z0-9-]{1,64})\.?", (_reason(lines.get("skill", "")) or "").lower())
    return Reply(
        **chosen,
        skill=skill[1] if skill else None,
        summon=guest[0] if guest else None,
        mission=_reason(lines.get("mission", "")),
        verification_command=_command(lines.get("verificationcommand", "")),
        blocked=_reason(lines.get("blocked", "")),
        test_change=_reason(lines.get("testchange", "")),
        confidence=_confidence(lines.get("confidence", "")),
        criteria=criteria or None,
    )


def keyword_line(line: str) -> tuple[str, str] | None:
    """The keyword, in lower case with no separators, and its value without Markdown."""
    match = _KEYWORD_LINE.fullmatch(line.strip()[:MAX_LINE_CHARACTERS].replace("\0", ""))
    if not match:
        return None
    keyword, value = re.sub(r"[ _#]", "", match["keyword"].lower()), match["value"]
    if keyword == "verificationcommand" and len(line) > MAX_LINE_CHARACTERS:
        return keyword, ""  # The start of a command is another command.
    if match["open"] and not (match["early"] or match["late"]):
        value = value.removesuffix(match["open"][::-1])
    return keyword, _unwrap(_unwrap(value.strip()))


def _unwrap(value: str) -> str:
    if mark := re.match(r"\*\*|`{1,3}", value):
        inside, closed, rest = value[mark.end() :].partition(mark[0])
        if closed and rest in ("", "."):
            return inside.strip()
    return value


def _command(value: str) -> str | None:
    """A shell would run what backticks hold and then its output, so only the inside is taken."""
    if value.startswith("`"):
        inside, closed, rest = value[1:].partition("`")
        value = inside.strip() if closed and "`" not in rest else ""
    return None if _NOTHING.fullmatch(value) and value != ":" else value


def _choice(value: str, words: tuple[str, ...]) -> str | None:
    match = _CHOICE.match(value.lower())
    return match[1] if match and match[1] in words else None


def _reason(value: str) -> str | None:
    return None if _NOTHING.fullmatch(value) else one_line(value, 500)


def _confidence(value: str) -> float | None:
    if value == "0." or not (match := _NUMBER.match(value)):
        return None
    number = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    return number if number <= 1 else None

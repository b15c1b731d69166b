"""Reads the keyword lines of an agent's reply."""

import re
from typing import Literal, cast, get_args

from bandit_py.core.record import Record
from bandit_py.core.text import one_line

Verdict = Literal["pass", "fail", "uncertain"]

MAX_LINE_CHARACTERS = 4_000
MAX_CRITERIA = 1_000
_KEYWORDS = (
    r"criterion[ _]?#?\d{1,4}|verdict|confidence|verification[ _]command|blocked|test[ _]change"
)
# A line that starts with `>` is a quotation, and is left unread on purpose.
_KEYWORD_LINE = re.compile(
    rf"[\s#•+-]*(?:\*\s+|\d+[.)]\s+)?(?P<open>[*_`]*)(?P<keyword>{_KEYWORDS})"
    r"(?P<early>[*_`]*)\s*:(?P<late>[*_`]+(?=\s))?\s*(?P<value>.*)",
    re.IGNORECASE,
)
# One word, unless a list of the alternatives follows, as in an echoed instruction.
_CHOICE = re.compile(
    r"[*_`\"']*([a-z]+)(?![a-z]|[*_`\"']*\s*(?:[|/]|or\b|,\s*(?:pass|fail|unmet|met)\b))"
)
_NUMBER = re.compile(r"[*_`]*(\d*[.,]?\d+)\s*(%?)(?![\d.]*\.\.|\d)")
_NOTHING = re.compile(r"\W*(none|no|n/?a|nothing|false|not blocked)?\W*|<.*>", re.IGNORECASE)


class Reply(Record):
    verification_command: str | None = None
    blocked: str | None = None
    test_change: str | None = None
    verdict: Verdict | None = None
    confidence: float | None = None
    criteria: dict[int, bool] | None = None

    @property
    def sound_verdict(self) -> Verdict | None:
        """A pass beside an unmet criterion contradicts itself, so it is no verdict."""
        unmet = not all((self.criteria or {}).values())
        return None if self.verdict == "pass" and unmet else self.verdict


def read_reply(text: str) -> Reply:
    """The last line of each kind counts."""
    lines = dict(filter(None, map(keyword_line, text.split("\n"))))
    criteria = {
        int(keyword.removeprefix("criterion")): word == "met"
        for keyword, value in list(lines.items())[:MAX_CRITERIA]
        if keyword.startswith("criterion") and (word := _choice(value, ("met", "unmet", "not")))
    }
    command = lines.get("verificationcommand", "")
    return Reply(
        verification_command=None if _NOTHING.fullmatch(command) and command != ":" else command,
        blocked=_reason(lines.get("blocked", "")),
        test_change=_reason(lines.get("testchange", "")),
        verdict=cast(Verdict | None, _choice(lines.get("verdict", ""), get_args(Verdict))),
        confidence=_confidence(lines.get("confidence", "")),
        criteria=criteria or None,
    )


def keyword_line(line: str) -> tuple[str, str] | None:
    """The keyword, in lower case with no separators, and its value without Markdown."""
    match = _KEYWORD_LINE.fullmatch(line.strip()[:MAX_LINE_CHARACTERS].replace("\0", ""))
    if not match:
        return None
    value = match["value"]
    if match["open"] and not (match["early"] or match["late"]):
        value = value.removesuffix(match["open"][::-1])
    while wrapped := re.fullmatch(r"(\*\*|`+)((?:(?!\1).)+)\1\.?", value.strip()):
        value = wrapped[2]
    return re.sub(r"[ _#]", "", match["keyword"].lower()), value.strip()


def _choice(value: str, words: tuple[str, ...]) -> str | None:
    match = _CHOICE.match(value.lower())
    return match[1] if match and match[1] in words else None


def _reason(value: str) -> str | None:
    return None if _NOTHING.fullmatch(value) else one_line(value, 500)


def _confidence(value: str) -> float | None:
    if not (match := _NUMBER.match(value)):
        return None
    number = float(match[1].replace(",", ".")) / (100 if match[2] else 1)
    return number if number <= 1 else None

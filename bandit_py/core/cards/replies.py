"""Reads the keyword lines of an agent's reply, such as `VERDICT: pass`."""

import re
from typing import Any, Literal, get_args

from bandit_py.core.record import Record
from bandit_py.core.text import clip, one_line

Verdict = Literal["pass", "fail", "uncertain"]
Decision = Literal["proceed", "amend", "reject"]
Triage = Literal["fixable", "prerequisite"]
Route = Literal["retry", "specialist", "amend", "escalate"]
Ruling = Literal["cleared", "stands"]

MAX_LINE_CHARACTERS = 4_000
MAX_CRITERIA = 1_000
MAX_NOTES = 20
MAX_QUESTION_CHARACTERS = 8_000
MAX_SUMMARY_CHARACTERS = 2_000
_KEYWORDS = (
    r"criterion[ _]?#?\d{1,4}|verdict|confidence|verification[ _]command|blocked|test[ _]change"
    r"|decision|summon|mission|triage|route|skill"
    # Only in capitals: "Note:" is ordinary prose.
    r"|(?-i:NO[ _]TEST|CONCERN[ _]?#?\d{1,4}|NOTE|QUESTION|NO[ _]CHANGE|COMMIT[ _]MESSAGE)"
)
# A line that starts with `>` is a quotation, and `+WORD` a line of a diff: both stay unread.
_KEYWORD_LINE = (
    rf"(?i)[\s\ufeff#•-]*(?:[*+]\s+|\d+[.)]\s+)?(?P<open>[*_`]*)(?P<keyword>{_KEYWORDS})"
    r"(?P<early>[*_`]*)\s*:(?P<late>[*_`]+(?=\s))?\s*(?P<value>.*)"
)
# One word, unless a list of the alternatives follows, as in an echoed instruction.
_CHOICE = (
    r"[^\w~]*+_*+([a-z]++)(?!\?|[*_`\"' ]*+(?:[|/,]|or\b)\W*+"
    r"(?:pass|fail|uncertain|unmet|met|proceed|amend|reject|fixable|prerequisite|retry|specialist"
    r"|escalate|cleared|stands)\b(?! criteri| the\b))"
)
# Neither a range, a fraction nor a number that was cut off.
_NUMBER = r"[*_`~]*+(\d++(?:[.,]\d++)?+|\.\d++) ?+(%?+)(?!(?:\.\.|[-–/]|to|out of) ?\d)"
_NOTHING = (
    r"(?i)\W*+(?:no|nothing|false|not blocked)?\W*+|\W*+(?:none|n/?a)(?:\W*+|\s*+[-–—(.,;].*)|<.*>"
)
# A command in a fence of its own, under its keyword.
_FENCED_COMMAND = (
    r"(?i)(verification[ _]command[*_]{0,2}:[*_]{0,2})\s{1,9}```\w{0,9}\r?\n([^\n]{1,4000}+)\n *```"
)
_UNMET = ("unmet", "not", "partly", "partially")


class Reply(Record):
    """The values of the keyword lines in an agent's reply. None: it has no such line."""

    verification_command: str | None = None
    blocked: str | None = None
    test_change: str | None = None
    no_test: str | None = None
    no_change: str | None = None
    question: str | None = None  # With its line ends and its options.
    commit_message: str | None = None  # One line.
    summary: str | None = None  # The actor's own account, in Markdown. See `read_work_reply`.
    verdict: Verdict | None = None
    confidence: float | None = None
    criteria: dict[int, bool] | None = None
    concerns: dict[int, Ruling] | None = None
    notes: tuple[str, ...] | None = None
    decision: Decision | None = None
    summon: str | None = None
    mission: str | None = None
    skill: str | None = None
    triage: Triage | None = None
    route: Route | None = None

    @property
    def sound_verdict(self) -> Verdict | None:
        """Return the verdict, or None for a pass that contradicts itself by an unmet criterion."""
        if self.verdict == "pass" and self.criteria and not all(self.criteria.values()):
            return None
        return self.verdict

    def updated_by(self, later: "Reply") -> "Reply":
        """Return a copy with the lines of a later reply. A line that it lacks keeps its value.

        The first summary stays, since it tells of the whole work and a later one of an addition.
        """
        given = {name: value for name, value in later if value is not None}
        return self.model_copy(update=given | {"summary": self.summary or later.summary})


def read_work_reply(text: str) -> Reply:
    """Parse an actor's reply: its keyword lines, and the prose around them as its summary."""
    prose = "\n".join(line for line in text.splitlines() if not keyword_line(line)).strip()
    summary = clip(prose, MAX_SUMMARY_CHARACTERS) or None
    return read_reply(text).model_copy(update={"summary": summary})


def read_reply(text: str) -> Reply:
    """Parse the keyword lines of an agent's reply. The last line of each keyword counts.

    Only `NOTE` may be given several times.
    """
    text = re.sub(_FENCED_COMMAND, r"\1 \2", text)
    every_line = list(filter(None, map(keyword_line, text.split("\n"))))
    lines = dict(every_line)
    choices = {"verdict": Verdict, "decision": Decision, "triage": Triage, "route": Route}
    chosen: dict[str, Any] = {
        keyword: _choice(lines.get(keyword, ""), get_args(words))
        for keyword, words in choices.items()
    }
    return Reply(
        **chosen,
        skill=_skill_name(lines.get("skill", "")),
        summon=_role_name(lines.get("summon", "")),
        mission=_free_text(lines.get("mission", "")),
        verification_command=_command(lines.get("verificationcommand", "")),
        blocked=_free_text(lines.get("blocked", "")),
        test_change=_free_text(lines.get("testchange", "")),
        no_test=_free_text(lines.get("notest", "")),
        no_change=_free_text(lines.get("nochange", "")),
        question=_question(text),
        commit_message=_free_text(lines.get("commitmessage", "")),
        confidence=_confidence(lines.get("confidence", "")),
        criteria=_criteria(lines),
        concerns=_rulings(lines),
        notes=_notes(every_line),
    )


def keyword_line(line: str) -> tuple[str, str] | None:
    """Split a line such as `**Verdict:** pass` into its keyword and value, or return None.

    The keyword is in lower case with no separators, and the value is without Markdown.
    """
    match = re.fullmatch(_KEYWORD_LINE, line.strip()[:MAX_LINE_CHARACTERS].replace("\0", ""))
    if not match:
        return None
    keyword = re.sub(r"[ _#]", "", match["keyword"].lower())
    value = match["value"]
    if keyword == "verificationcommand" and len(line) > MAX_LINE_CHARACTERS:
        return keyword, ""  # The start of a command is another command.
    if match["open"] and not (match["early"] or match["late"]):
        value = value.removesuffix(match["open"][::-1])
    return keyword, _unwrap(_unwrap(value.strip()))


def _unwrap(value: str) -> str:
    """Return the value without one pair of `**` or backticks around the whole of it."""
    if mark := re.match(r"\*\*|`{1,3}", value):
        inside, closed, rest = value[mark.end() :].partition(mark[0])
        if closed and rest in ("", "."):
            return inside.strip()
    return value


def _command(value: str) -> str | None:
    """Return the shell command in a keyword's value, or None if it gives none.

    Only the inside of backticks is taken, since a shell would run that and then its output.
    """
    if value.startswith("`"):
        inside, closed, rest = value[1:].partition("`")
        value = inside.strip() if closed and "`" not in rest else ""
    is_nothing = re.fullmatch(_NOTHING, value) and value != ":"  # `:` is a real command.
    return None if is_nothing else value


def _choice(value: str, words: tuple[str, ...]) -> str | None:
    """Return which of `words` the value starts with, or None, also if it only lists choices."""
    match = re.match(_CHOICE, value.lower())
    return match[1] if match and match[1] in words else None


def _free_text(value: str) -> str | None:
    """Return the value as one short line, or None if it says only "none", "n/a" or the like."""
    return None if re.fullmatch(_NOTHING, value) else one_line(value, 500)


def _question(text: str) -> str | None:
    """Return the last `QUESTION` with the lines after it, up to the next keyword."""
    asked: list[str] = []
    is_open = False
    for line in text.splitlines():
        if found := keyword_line(line):
            is_open = found[0] == "question"
            asked = [found[1]] if is_open else asked
        elif is_open:
            asked.append(line)
    question = "\n".join(asked).strip()
    return clip(question, MAX_QUESTION_CHARACTERS) if _free_text(question) else None


def _skill_name(value: str) -> str | None:
    """Return the value in lower case if it is just a skill's name, else None."""
    text = _free_text(value) or ""
    match = re.fullmatch(r"([a-z0-9-]{1,64})\.?", text.lower())
    return match[1] if match else None


def _role_name(value: str) -> str | None:
    """Return the value's first word after any "the", in lower case, or None if it has none."""
    text = _free_text(value) or ""
    match = re.search(r"[\w-]{1,40}", text.lower().removeprefix("the "))
    return match[0] if match else None


def _criteria(lines: dict[str, str]) -> dict[int, bool] | None:
    """Return whether each `CRITERION n` line says met, by its number, or None if there is none."""
    words = _numbered_choices(lines, "criterion", ("met", *_UNMET))
    return {number: word == "met" for number, word in words.items()} or None


def _rulings(lines: dict[str, str]) -> dict[int, Ruling] | None:
    """Return what each `CONCERN n` line rules, by its number, or None if there is none."""
    words = _numbered_choices(lines, "concern", get_args(Ruling))
    return {n: "cleared" if word == "cleared" else "stands" for n, word in words.items()} or None


def _numbered_choices(lines: dict[str, str], name: str, words: tuple[str, ...]) -> dict[int, str]:
    """Return which of `words` each line such as `NAME 2: word` chose, by its number."""
    chosen = {}
    for keyword, value in list(lines.items())[:MAX_CRITERIA]:
        if keyword.startswith(name) and (word := _choice(value, words)):
            chosen[int(keyword.removeprefix(name))] = word
    return chosen


def _notes(lines: list[tuple[str, str]]) -> tuple[str, ...] | None:
    """Return the texts of the `NOTE` lines, each once, or None if there is none."""
    texts = (_free_text(value) for keyword, value in lines if keyword == "note")
    return tuple(dict.fromkeys(filter(None, texts)))[:MAX_NOTES] or None


def _confidence(value: str) -> float | None:
    """Return the number from 0 to 1 in a value such as `0.8` or `80%`, or None."""
    match = re.match(_NUMBER, value)
    if not match or value == "0.":
        return None
    number = float(match[1].replace(",", "."))
    if match[2]:
        number /= 100
    return number if number <= 1 else None

"""Reads the keyword lines of an agent's reply, such as `VERDICT: pass`."""

import re
from typing import Any, Literal, get_args

from bandit_py.core.cards.keyword_lines import Entry, find_entries
from bandit_py.core.cards.reply_command import Command, read_command
from bandit_py.core.cards.reply_prose import (
    MAX_SUMMARY_CHARACTERS,
    is_question,
    read_question,
    read_reason,
    read_summary,
    says_nothing,
)
from bandit_py.core.record import Record
from bandit_py.core.text import one_line

Verdict = Literal["pass", "fail", "uncertain"]
Decision = Literal["proceed", "amend", "reject"]
Triage = Literal["fixable", "prerequisite"]
Route = Literal["retry", "specialist", "amend", "escalate"]
Ruling = Literal["cleared", "stands"]
Reading = int | Literal["both", "unsettled"]  # A number is that of an attempt.

MAX_CRITERIA = 1_000
MAX_NOTES = 20
MAX_FOLLOW_UPS = 10
MAX_SUBJECT_CHARACTERS = 500
# One word, unless a list of the alternatives follows, as in an echoed instruction.
_CHOICE = (
    r"[^\w~]*+_*+([a-z]++)(?!\?|[*_`\"' ]*+(?:[|/,]|or\b)\W*+"
    r"(?:pass|fail|uncertain|unmet|met|proceed|amend|reject|fixable|prerequisite|retry|specialist"
    r"|escalate|cleared|stands)\b(?! criteri| the\b))"
)
# Neither a range, a fraction nor a number that was cut off.
_NUMBER = r"[*_`~]*+(\d++(?:[.,]\d++)?+|\.\d++) ?+(%?+)(?!(?:\.\.|[-–/]|to|out of) ?\d)"
_READING = (
    r"[^\w<]*+(?:attempt\W*+)?(\d{1,3}+|both|all|unsettled)\b"
    r"(?!\W*+(?:or\W++|and\W++)?(?:\d|both|unsettled))"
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
    follow_ups: tuple[str, ...] | None = None  # Titles.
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
    reading: Reading | None = None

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


def read_reply(text: str) -> Reply:
    """Parse the keyword lines of an agent's reply. The last line of each keyword counts.

    Only `NOTE`, `FOLLOW_UP` and `QUESTION` may be given several times.
    """
    return _reply_of(*_entries_and_command(_lines(text)))


def read_work_reply(text: str) -> Reply:
    """Parse an actor's reply: its keyword lines, and the prose around them as its summary."""
    lines = _lines(text)
    entries, command = _entries_and_command(lines)
    taken: set[int] = set()
    for entry in entries:
        taken.update(range(entry.number, entry.number + _length(entry, command)))
    prose = [line for number, line in enumerate(lines) if number not in taken]
    return _reply_of(entries, command).model_copy(update={"summary": read_summary(prose)})


def _lines(text: str) -> list[str]:
    """Split a reply into lines, whether they end in LF or in CRLF."""
    return [line.rstrip("\r") for line in text.split("\n")]


def _entries_and_command(lines: list[str]) -> tuple[list[Entry], Command]:
    """Return a reply's entries and its command. A line of a question or the command is no entry."""
    entries: list[Entry] = []
    for entry in find_entries(lines):
        if not (entries and _is_in_question(entry, entries[-1])):
            entries.append(entry)
    for entry in reversed(entries):
        if entry.line.keyword == "verificationcommand":
            command = read_command(entry)
            inside = range(entry.number + 1, entry.number + command.lines)
            return [each for each in entries if each.number not in inside], command
    return entries, Command(None, 0)


def _is_in_question(entry: Entry, above: Entry) -> bool:
    """Tell whether an entry is only an option or a note under a question."""
    is_option = entry.line.is_bullet and not entry.line.is_capitals
    return (is_option or entry.line.keyword == "note") and above.line.keyword == "question"


def _length(entry: Entry, command: Command) -> int:
    """Return how many lines an entry takes away from the prose of an actor's reply."""
    if entry.line.keyword == "verificationcommand":
        return command.lines
    if is_question(entry):
        return 1 + len(entry.below)
    if entry.line.is_capitals or entry.line.keyword in ("blocked", "testchange"):
        return len(entry.paragraph())
    return 0  # Such as "Decision: keep the old name", which from an actor is prose.


def _reply_of(entries: list[Entry], command: Command) -> Reply:
    """Return the values of the entries."""
    last = {entry.line.keyword: entry for entry in entries}
    lines = {keyword: entry.first_line() for keyword, entry in last.items()}
    choices = {"verdict": Verdict, "decision": Decision, "triage": Triage, "route": Route}
    chosen: dict[str, Any] = {
        keyword: _choice(lines.get(keyword, ""), get_args(words))
        for keyword, words in choices.items()
    }
    return Reply(
        **chosen,
        skill=_skill_name(lines.get("skill", "")),
        summon=_role_name(lines.get("summon", "")),
        mission=read_reason(last.get("mission")),
        verification_command=command.text,
        blocked=read_reason(last.get("blocked")),
        test_change=read_reason(last.get("testchange")),
        no_test=read_reason(last.get("notest")),
        no_change=read_reason(last.get("nochange"), MAX_SUMMARY_CHARACTERS),
        question=read_question(entries),
        commit_message=_subject(lines.get("commitmessage", "")),
        confidence=_confidence(lines.get("confidence", "")),
        reading=_reading(lines.get("reading", "")),
        criteria=_criteria(lines),
        concerns=_rulings(lines),
        notes=_repeated(entries, "note", MAX_NOTES),
        follow_ups=_repeated(entries, "followup", MAX_FOLLOW_UPS),
    )


def _choice(value: str, words: tuple[str, ...]) -> str | None:
    """Return which of `words` the value starts with, or None, also if it only lists choices."""
    match = re.match(_CHOICE, value.lower())
    return match[1] if match and match[1] in words else None


def _reading(value: str) -> Reading | None:
    """Return the attempt or the word that the value starts with, unless it lists choices."""
    match = re.match(_READING, value.lower())
    if not match:
        return None
    if match[1].isdigit():
        return int(match[1])
    return "unsettled" if match[1] == "unsettled" else "both"


def _subject(value: str) -> str | None:
    """Return a commit's subject without quotes around it, or None if the value says nothing."""
    subject = re.sub(r'^["“]([^"“”]*)["”]$', r"\1", value)
    return None if says_nothing("", subject) else one_line(subject, MAX_SUBJECT_CHARACTERS)


def _skill_name(value: str) -> str | None:
    """Return the value in lower case if it is just a skill's name, else None."""
    match = re.fullmatch(r"([a-z0-9-]{1,64})\.?", value.lower())
    return match[1] if match and not says_nothing("skill", value) else None


def _role_name(value: str) -> str | None:
    """Return the value's first word after any "the", in lower case, or None if it has none."""
    match = re.search(r"[\w-]{1,40}", value.lower().removeprefix("the "))
    return match[0] if match and not says_nothing("summon", value) else None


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


def _repeated(entries: list[Entry], keyword: str, limit: int) -> tuple[str, ...] | None:
    """Return the first texts of a keyword's lines, each once, or None if there is none."""
    texts = (read_reason(entry) for entry in entries if entry.line.keyword == keyword)
    return tuple(dict.fromkeys(filter(None, texts)))[:limit] or None


def _confidence(value: str) -> float | None:
    """Return the number from 0 to 1 in a value such as `0.8` or `80%`, or None."""
    match = re.match(_NUMBER, value)
    if not match or value == "0.":
        return None
    number = float(match[1].replace(",", "."))
    if match[2]:
        number /= 100
    return number if number <= 1 else None

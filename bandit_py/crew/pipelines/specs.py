"""Validates requirements, criteria, tiers and stories. Each function yields what is wrong."""

import re
from collections.abc import Iterable, Iterator

from bandit_py.core.text import one_line, some
from bandit_py.crew.pipelines.draft import Draft
from bandit_py.crew.pipelines.markdown import items, sections

GEARS_FORM = "[Where SETTING,] [while STATE,] [when EVENT,] SUBJECT shall BEHAVIOUR."
_CONDITIONS = ("where", "while", "when")
_CLAUSE = re.compile(r"(?i)(?:^|, )(where|while|when|if) ")
_VAGUE = re.compile(
    r"(?i)\b(?:appropriate(?:ly)?|adequate(?:ly)?|properly|gracefully|quickly|easily|intuitive"
    r"|user-friendly|reasonabl[ey]|seamless(?:ly)?|as needed|if possible|and so on|tbd|etc\.)(?!\w)"
)
_LITERAL = re.compile(r'`[^`]*`|"[^"]*"')
_STORY = re.compile(r"(?i)As (?:an?|the) .+?, I (?:want|need) .+?,? so that .+")


def requirements(draft: Draft) -> Iterator[str]:
    listed = draft.items("Requirements")
    yield from numbering(listed, "R", "Requirements")
    for item in listed:
        name, _, sentence = item.partition(": ")
        if fault := _gears_fault(_LITERAL.sub("it", sentence or item)):
            yield f"{one_line(name, 60)} {fault}. The form is: {GEARS_FORM}"
    yield from _vagueness(listed)


def criteria(draft: Draft) -> Iterator[str]:
    listed = draft.items("Acceptance criteria")
    known = set(defined(draft.items("Requirements")))
    yield from numbering(listed, "A", "Acceptance criteria")
    covered = set[str]()
    for item in listed:
        cited = set(re.findall(r"\bR\d+\b", item.partition(":")[0]))
        covered |= cited
        if not cited or not cited <= known:
            yield f"'{one_line(item, 60)}' must cite requirements that exist, as in `A1 (R1): …`."
    if missing := sorted(known - covered):
        yield f"No acceptance criterion covers {some(missing)}."
    yield from _vagueness(listed)


def tier(draft: Draft) -> Iterator[str]:
    counts = {
        "requirements": len(draft.items("Requirements")),
        "files": len(draft.items("Files")),
        "contracts": len(draft.files) - 1,
    }
    due = next(t for t in draft.document.tiers if all(counts[k] <= n for k, n in t.limits.items()))
    if not counts["files"]:
        yield "`## Files` must list the files that will change, one to an item."
    if (stated_words(draft.text, "Tier") or [""])[0] != due.name:
        signals = ", ".join(f"{name}: {number}" for name, number in counts.items())
        yield f"By its counts ({signals}) it must have the line `Tier: {due.name}`."
    yield from missing_sections(draft.text, due.sections)


def stories(draft: Draft) -> Iterator[str]:
    told = draft.items("Stories")
    yield from numbering(told, "US", "Stories")
    for name, _, sentence in (item.partition(": ") for item in told):
        if not _STORY.fullmatch(sentence):
            yield f"{one_line(name, 60)} must read `As a WHO, I want WHAT, so that WHY.`"
    listed = draft.items("Acceptance criteria")
    covered = {name for item in listed for name in re.findall(r"US\d+", item.partition(":")[0])}
    if missing := [name for name in defined(told) if name not in covered]:
        yield f"No acceptance criterion covers {some(missing)}. Write one as in `A1 (US1): …`."
    yield from _vagueness(listed)


def coverage(draft: Draft) -> Iterator[str]:
    """Nothing that an input requires may be dropped in silence."""
    mentioned = set(re.findall(r"\b(?:R|US)\d+\b", "\n".join(sections(draft.text).values())))
    for name, text in draft.inputs.items():
        parts = sections(text) if name.endswith(".md") and "/" not in name else {}
        listed = [x for title in ("requirements", "stories") for x in items(parts.get(title, ""))]
        if missing := [each for each in defined(listed) if each not in mentioned]:
            yield f"Nothing covers {some(missing, 20)} of {name}. Name each where it is done."


def missing_sections(text: str, titles: Iterable[str]) -> Iterator[str]:
    present = sections(text)
    for title in titles:
        if not present.get(title.lower()):
            yield f"The section `## {title}` is missing or empty."


def stated_words(text: str, label: str) -> list[str] | None:
    """The words of the line `LABEL: …`."""
    line = re.search(rf"(?im)^[-*_ ]{{0,9}}{label}[*_]{{0,2}}:(.*)", text)
    return line and re.findall(r"[a-z]+", line[1].lower())


def defined(listed: Iterable[str]) -> list[str]:
    return [found[0] for item in listed if (found := re.match(r"[A-Z]+\d+\b", item))]


def numbering(listed: list[str], prefix: str, title: str) -> Iterator[str]:
    form = re.compile(rf"{prefix}\d+(?: \([^)]*\))?: \S")
    if not listed or not all(map(form.match, listed)):
        yield f"`## {title}` must be a list in which each item starts as `- {prefix}1: ` does."
    names = defined(listed)
    if len(set(names)) < len(names):
        yield f"`## {title}` uses a number twice."


def _gears_fault(sentence: str) -> str | None:
    start, *rest = re.split(r"(?i)\bshall\b", sentence)
    if len(rest) != 1:
        return "must say 'shall' exactly once"
    if not start.strip(" ,") or start.rstrip().endswith(",") or not re.search(r"\w", rest[0]):
        return "needs a subject before 'shall' and a behaviour after it"
    words = ["when" if word.lower() == "if" else word.lower() for word in _CLAUSE.findall(start)]
    if words != sorted(words, key=_CONDITIONS.index):
        return "has its conditions out of order"
    if words and (not _CLAUSE.match(start) or _CLAUSE.match(start.rpartition(", ")[2])):
        return "must put its conditions first, each ended by a comma"
    return None


def _vagueness(listed: Iterable[str]) -> Iterator[str]:
    for item in listed:
        if word := _VAGUE.search(_LITERAL.sub("", item)):
            yield f"'{one_line(item, 60)}' says '{word[0]}', which no test can decide. Be exact."

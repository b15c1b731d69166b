"""Validates requirements, criteria, tiers and stories. Each function yields what is wrong."""

import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile

from bandit_py.core.text import list_some, one_line
from bandit_py.crew.pipelines.draft import DraftDocument
from bandit_py.crew.pipelines.labels import cited_labels, labelled_items
from bandit_py.crew.pipelines.markdown import items, section

GEARS_FORM = "[Where SETTING,] [while STATE,] [when EVENT,] SUBJECT shall BEHAVIOUR."
_CONDITIONS = ("where", "while", "when")
_CLAUSE = re.compile(r"(?i)(?:^|, )(where|while|when|if) ")
VAGUE_WORDS = (
    "appropriate, appropriately, adequate, adequately, properly, gracefully, quickly, easily, "
    "intuitive, user-friendly, reasonable, reasonably, seamless, seamlessly, as needed, "
    "if possible, and so on, TBD, etc."
)
_VAGUE = re.compile(rf"(?i)\b(?:{'|'.join(map(re.escape, VAGUE_WORDS.split(', ')))})(?!\w)")
_LITERAL = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')
_STORY = re.compile(r"(?i)\A(?>.*?\bas )(?>.+? I(?: want| need| can| would|['’]d)\b).+ so \S")
_LISTS = {"R": "Requirements", "US": "Stories"}


def requirements(draft: DraftDocument) -> Iterator[str]:
    """Yield the problems of `## Requirements`: bad labels, a wrong sentence form, vague words."""
    yield from _numbering_problems(draft, "R")
    listed = draft.items("Requirements")
    for name, sentence in labelled_items(listed, "R"):
        if problem := _form_problem(_LITERAL.sub("it", sentence)):
            yield f"{name} {problem}. The form is: {GEARS_FORM}"
    yield from _vague_items(listed)


def criteria(draft: DraftDocument) -> Iterator[str]:
    """Yield the problems of the acceptance criteria, which must cite and cover the requirements."""
    known = set(_defined_labels(draft.text))
    for item in draft.items("Acceptance criteria"):
        if not _cited_by(item) or not _cited_by(item) <= known:
            yield f"'{one_line(item, 60)}' must cite requirements that exist, as in `A1 (R1): …`."
    yield from _criteria_problems(draft)


def tier(draft: DraftDocument) -> Iterator[str]:
    """Yield problems if the spec states a lower tier than its counts call for, or lacks its
    sections.

    A higher tier is accepted, since correcting it is not worth another turn.
    """
    counts = {
        "requirements": len(draft.items("Requirements")),
        "files": len(draft.items("Files")),
        "contracts": len(draft.files) - 1,
    }
    due, *deeper = dropwhile(
        lambda each: any(counts[what] > most for what, most in each.limits.items()),
        draft.document.tiers,
    )
    if not counts["files"]:
        yield "`## Files` must list the files that will change, each as an item `- PATH`."
    stated = stated_words(draft.text, "Tier")
    if not stated or stated[0] not in (each.name for each in (due, *deeper)):
        signals = ", ".join(f"{name}: {number}" for name, number in counts.items())
        yield f"By its counts ({signals}) it must have the line `Tier: {due.name}`."
    yield from missing_sections(draft.text, due.sections)


def stories(draft: DraftDocument) -> Iterator[str]:
    """Yield the problems of `## Stories`: bad labels, a wrong form, or no covering criterion."""
    yield from _numbering_problems(draft, "US")
    for name, sentence in labelled_items(draft.items("Stories"), "US"):
        if not _STORY.search(sentence):
            yield f"{name} must read `As a WHO, I want WHAT, so that WHY.`"
    yield from _criteria_problems(draft)


def coverage(draft: DraftDocument) -> Iterator[str]:
    """Yield a problem for each input with requirements or stories that the draft never cites."""
    mentioned = cited_labels(f"\n{draft.text}".partition("\n##")[2])
    for name, text in draft.inputs.items():
        if missing := [each for each in _defined_labels(text) if each not in mentioned]:
            yield f"Nothing covers {list_some(missing, 20)} of {name}. Name each where it is done."


def missing_sections(text: str, titles: Iterable[str]) -> Iterator[str]:
    """Yield a problem for each of these sections that is missing or empty."""
    for title in titles:
        if not section(text, title):
            yield f"The section `## {title}` is missing or empty."


def stated_words(text: str, label: str) -> list[str] | None:
    """Return the lower-case words of the line `LABEL: …` outside brackets, or None with no such
    line.
    """
    line = re.search(rf"(?im)(?:^|[|·,;])[-*_`#> ]{{0,9}}{label}s?[*_`]{{0,2}}:(.*)", text)
    if line is None:
        return None
    return re.findall(r"[a-z]+", re.sub(r"\([^()]*\)", "", line[1].lower()))


def _defined_labels(text: str) -> list[str]:
    """Return the labels of the requirements and stories that a document lists."""
    lists = (
        labelled_items(items(section(text, title)), prefix) for prefix, title in _LISTS.items()
    )
    return [name for each in lists for name, _ in each]


def _cited_by(criterion: str) -> set[str]:
    """Return the labels before a criterion's colon, or else those in its text outside quotes."""
    return cited_labels(criterion.partition(":")[0]) or cited_labels(_LITERAL.sub("", criterion))


def _criteria_problems(draft: DraftDocument) -> Iterator[str]:
    """Yield problems for vague criteria, and for requirements or stories that none covers."""
    listed = draft.items("Acceptance criteria")
    covered = {name for item in listed for name in _cited_by(item)}
    if missing := [name for name in _defined_labels(draft.text) if name not in covered]:
        yield f"No acceptance criterion covers {list_some(missing)}. Add `- A1 ({missing[0]}): …`."
    yield from _vague_items(listed)


def _numbering_problems(draft: DraftDocument, prefix: str) -> Iterator[str]:
    """Yield problems unless each item of the list for `prefix` has a label of its own."""
    title = _LISTS[prefix]
    listed = draft.items(title)
    names = [name for name, _ in labelled_items(listed, prefix)]
    if not listed or len(names) < len(listed):
        yield f"`## {title}` must be a list in which each item starts as `- {prefix}1: ` does."
    if len(set(names)) < len(names):
        yield f"`## {title}` uses a number twice."


def _form_problem(sentence: str) -> str | None:
    """Say how a requirement departs from `GEARS_FORM`, or return None if it does not."""
    start, *rest = re.split(r"(?i)\bshall\b", sentence)
    if len(rest) != 1:
        return "must say 'shall' exactly once"
    parts = [part for part in start.split(", ") if part.strip() and not _CLAUSE.match(part)]
    # A comma may end an aside to the subject, as in "the API, and the page too, shall".
    ends_with_condition = start.rstrip().endswith(",") and len(parts) < 2
    if not start.strip(" ,") or ends_with_condition or not re.search(r"\w", rest[0]):
        return "needs a subject before 'shall' and a behaviour after it"
    words = ["when" if word.lower() == "if" else word.lower() for word in _CLAUSE.findall(start)]
    if words != sorted(words, key=_CONDITIONS.index):
        return "has its conditions out of order"
    if words and (not _CLAUSE.match(start) or _CLAUSE.match(start.rpartition(", ")[2])):
        return "must put its conditions first, each ended by a comma"
    return None


def _vague_items(listed: Iterable[str]) -> Iterator[str]:
    """Yield a problem for each item that has a vague word outside quotes."""
    for item in listed:
        if word := _VAGUE.search(_LITERAL.sub("", item)):
            yield f"'{one_line(item, 60)}' says '{word[0]}', which no test can decide. Be exact."

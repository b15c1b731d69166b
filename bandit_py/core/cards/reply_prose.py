"""Reads the prose of a reply: reasons, questions, and the actor's account of its work."""

import re

from bandit_py.core.cards.keyword_lines import FENCE, Entry
from bandit_py.core.text import clip, one_line

MAX_REASON_CHARACTERS = 500
MAX_QUESTION_CHARACTERS = 8_000
MAX_SUMMARY_CHARACTERS = 2_000
NEGATIONS = "no|nope|not|none|nothing|n/?a|nil|null|false|omitted|(?:does|is)n['’]t"
# These words say nothing by themselves: "Does not apply to this card" has no others.
_FILLERS = (
    "applicable|apply|applies|relevant|does|is|are|was|were|am|i|it|there|this|the|that|any|at|all"
    "|to|for|in|here|now|currently|time|case|card|task|report|add|further|from|me|of|these|reason"
)
# What a line is about, so that it may deny that too: "BLOCKED: no blockers". NO_TEST and
# NO_CHANGE have none, since "no change is needed" is just what they are for.
_TOPICS = {
    "blocked": r"block(?:s|ed|ers?|ing)?|issues?|problems?|encountered|prevents|longer|needed",
    "testchange": r"existing|tests?|change[sd]?|modified|edited|touched|made|needed|required",
    "question": r"questions?|open|ask|needed",
    "mission": r"mission|specialist|needed|required",
    "summon": r"one|needed|required",
    "note": r"notes?|else",
    "followup": r"follow|ups?|work|else|needed|required|identified|noticed|found|left",
}
_DOES_NOT_APPLY = r"(?:not applicable|does(?: not|n['’]t) apply)\b"
_CLAUSE_END = r"[.,;:!)](?!\w)|[(–—\n]| --? |\b(?:because|since|as)\b"
_EXCEPTION = r"\W*+(?:except|other than|apart from)\b"
_SUMMARY_LABEL = r"(?im)^[#* ]{0,9}summary(?: of (?:the )?changes)?(?:[* ]{0,3}:[* ]{0,3}|[* ]*+$)"
# A block of code is matched whole, so that a line such as `---` in it is not taken for a rule.
_EMPTY_MARKUP = r"(?m)^(?:```\w*+\n++```|(```\w*+\n(?:(?!```).*+\n)++```)|[-*_]{3,}+)$"


def says_nothing(keyword: str, value: str) -> bool:
    """Tell whether a value only says that its line does not apply, or repeats a `<placeholder>`.

    It does if its first clause is a negation with no word of substance. So "No, the card is done"
    says nothing, and "No database is reachable" is a reason.
    """
    text = re.sub(r"^[\W_]++", "", value.lower())
    if not text or re.fullmatch(r"<.*>", value.partition("\n")[0]):
        return True
    if re.match(_DOES_NOT_APPLY, text):
        return True
    clause, *rest = re.split(_CLAUSE_END, text, maxsplit=1)
    words = re.findall(r"(?:[^\W_]|[/'’])+", clause)
    empty = f"{NEGATIONS}|{_FILLERS}|{_TOPICS.get(keyword, '')}"
    return (
        any(re.fullmatch(NEGATIONS, word) for word in words)
        and all(re.fullmatch(empty, word) for word in words)
        and not re.match(_EXCEPTION, "".join(rest))
    )


def read_reason(entry: Entry | None, limit: int = MAX_REASON_CHARACTERS) -> str | None:
    """Return an entry's text as one line, or None if it says nothing."""
    if entry is None:
        return None
    lines = [line.strip() for line in entry.paragraph() if not FENCE.fullmatch(line)]
    text = "\n".join(lines).strip()[: 2 * limit].replace("\0", "")
    return None if says_nothing(entry.line.keyword, text) else one_line(text, limit)


def read_question(entries: list[Entry]) -> str | None:
    """Return what the `QUESTION` entries ask, with their options and line ends, or None."""
    asked = []
    for entry in filter(is_question, entries):
        lines = [entry.line.value, *entry.below]
        fences = [number for number, line in enumerate(lines) if FENCE.fullmatch(line)]
        if len(fences) % 2:  # The last one closes a block around the keyword lines.
            del lines[fences[-1]]
        asked.append("\n".join(lines).strip())
    text = "\n\n".join(dict.fromkeys(asked)).replace("\0", "")
    return clip(text, MAX_QUESTION_CHARACTERS) or None


def is_question(entry: Entry) -> bool:
    """Tell whether an entry is a `QUESTION` that asks something."""
    return entry.line.keyword == "question" and read_reason(entry) is not None


def read_summary(prose: list[str]) -> str | None:
    """Return the closing part of a reply's prose: from any "Summary" label on, and bounded."""
    text = "\n".join(line.rstrip() for line in prose).replace("\0", "")
    text = re.split(_SUMMARY_LABEL, text)[-1].strip() or text
    text = re.sub(r"\n{3,}", "\n\n", re.sub(_EMPTY_MARKUP, r"\1", text)).strip()
    if len(text) > MAX_SUMMARY_CHARACTERS:
        end = text[1 - MAX_SUMMARY_CHARACTERS :]
        text = end.partition("\n\n")[2] or "…" + end
    return text or None

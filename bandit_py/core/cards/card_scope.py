"""Judges from a card's own text whether it is vague or wide, so that a plan is worth its turns."""

import re

from bandit_py.core.cards.spec import Spec

SHORT_TITLE_WORDS = 6
SHORT_PROSE_CHARACTERS = 200
LONG_PROSE_CHARACTERS = 1_000
MANY_FILES = 5
MAX_READ_CHARACTERS = 20_000
# Code, logs, links and a form's comments make a card longer, but not its work larger.
_NOT_PROSE = r"(?ms)^ *```.*?(?:^ *```|\Z)|<!--.*?(?:-->|\Z)|https?://\S+|^(?: {4}|\t)[^\n]*"
_FILE = r"(?<![\w./-])[\w/-]{2,200}+(?:\.[a-z]{1,5})++(?![\w(])"
# Something to find in the code or to test against: code, a quotation, a name, a flag or a number.
_SPECIFIC = r"[`\"]|\w[_./(]\w|\w\(\)|[a-z][A-Z]|--\w|\d"
_TITLE_LABEL = r"^\S+: "  # As in "refactor: Avoid a copy".
# These give a direction, but no point at which the work is done.
_OPEN_ENDED = (
    r"(?i)\b(?:improve\w*|better|nicer|faster|slow|speed up|optimi[sz]\w+|performance|clean ?up"
    r"|tidy|polish|simplify|refactor\w*|moderni[sz]e|harden|robust|enhance\w*|revisit|review"
    r"|investigate|look into|bugs|issues|problems|things|stuff|various|misc)\b"
)
_FAR_REACHING = r"(?i)\b(?:migrate|rewrite|redesign|rework|restructure|overhaul|re-?architect)\b"


def is_vague(spec: Spec) -> bool:
    """Tell whether a card gives only a direction, as "Improve error handling" does."""
    if spec.accept or spec.checks or spec.model_checks:
        return False
    text = _text(spec)
    title = re.sub(_TITLE_LABEL, "", spec.title)
    if len(title.split()) > SHORT_TITLE_WORDS or len(_prose(text)) > SHORT_PROSE_CHARACTERS:
        return False
    return bool(re.search(_OPEN_ENDED, title)) and not re.search(_SPECIFIC, text)


def is_wide(spec: Spec) -> bool:
    """Tell whether a card asks for much: at length, in many files, or by a title that says so."""
    prose = _prose(_text(spec))
    return (
        len(prose) > LONG_PROSE_CHARACTERS
        or len(set(re.findall(_FILE, prose))) >= MANY_FILES
        or bool(re.search(_FAR_REACHING, spec.title))
    )


def _text(spec: Spec) -> str:
    """Return all that the card says in words."""
    parts = [spec.title, spec.body, *spec.accept, spec.issue.text if spec.issue else ""]
    return "\n".join(parts)[:MAX_READ_CHARACTERS]


def _prose(text: str) -> str:
    """Return the text on one line, without what is not prose."""
    return " ".join(re.sub(_NOT_PROSE, " ", text).split())

"""The message of a landed commit."""

import re

from bandit_py.core.card import Card
from bandit_py.core.text import one_line, printable

MAX_SUBJECT_CHARACTERS = 200
_CONVENTIONAL = re.compile(r"(?P<type>[a-z]+(\([^)]*\))?!?): (?P<subject>.+)")
_TYPES = {
    "revert": r"^revert",
    "fix": r"^(fix|repair|correct|stop|prevent|handle)|\b(bug|crash|flaky)",
    "docs": r"^document|\b(docs|readme|typos?)\b",
    "test": r"^(test|cover)|^add (\w+ )?tests?\b",
    "refactor": r"^(refactor|rename|move|extract|simplify|split|clean)",
    "perf": r"^(speed|optimi[sz]e)",
    "chore": r"^(bump|upgrade|pin)",
}


def commit_message(card: Card, template: str) -> str:
    """The template shapes the top; the receipt always follows it."""
    trailers = {
        "Factory-Card": card.id,
        "Factory-Evidence": card.evidence,
        "Factory-Agent": card.worked.turn.seat.label if card.worked else None,
        "Factory-Reverts": card.spec.reverts,
        "Factory-Hidden-Checks": _hidden_checks(card),
        "Factory-Model-Written-Checks": len(card.exam or ()) + len(card.spec.model_checks),
        "Factory-Approved": "by a person" if card.approved else None,
    }
    parts = [
        template.format_map(_fields(card)).strip() or card.spec.title,
        "\n".join(one_line(note, 500) for note in card.gate.notes) if card.gate else "",
        "\n".join(f"{key}: {one_line(str(value))}" for key, value in trailers.items() if value),
    ]
    return printable("\n\n".join(filter(None, parts))) + "\n"


def _fields(card: Card) -> dict[str, object]:
    title = one_line(card.spec.title, MAX_SUBJECT_CHARACTERS)
    typed = _CONVENTIONAL.fullmatch(title)
    guessed = (kind for kind, words in _TYPES.items() if re.search(words, title, re.IGNORECASE))
    lowered = title[0].lower() + title[1:] if title[1:2].islower() else title
    return {
        "id": card.id,
        "title": title,
        "type": typed["type"] if typed else next(guessed, "feat"),
        "subject": typed["subject"] if typed else lowered,
        "criteria": "\n".join(f"- {one_line(criterion)}" for criterion in card.spec.accept[:20]),
        "evidence": card.evidence,
    }


def _hidden_checks(card: Card) -> str | None:
    if not (card.spec.holdouts and card.gate):
        return None
    return "passed" if card.gate.sandboxed else "passed, but readable (no sandbox)"

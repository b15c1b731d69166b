"""The message of a landed commit."""

from bandit_py.core.card import Card
from bandit_py.core.text import one_line, printable

MAX_SUBJECT_CHARACTERS = 200


def commit_message(card: Card) -> str:
    trailers = {
        "Factory-Card": card.id,
        "Factory-Evidence": card.evidence,
        "Factory-Agent": card.worked.turn.seat.label if card.worked else None,
        "Factory-Hidden-Checks": _hidden_checks(card),
        "Factory-Approved": "by a person" if card.approved else None,
    }
    parts = [
        one_line(card.spec.title, MAX_SUBJECT_CHARACTERS),
        "\n".join(f"- {one_line(criterion)}" for criterion in card.spec.accept[:20]),
        "\n".join(one_line(note, 500) for note in card.gate.notes) if card.gate else "",
        "\n".join(f"{key}: {one_line(str(value))}" for key, value in trailers.items() if value),
    ]
    return printable("\n\n".join(filter(None, parts))) + "\n"


def _hidden_checks(card: Card) -> str | None:
    if not (card.spec.holdouts and card.gate):
        return None
    return "passed" if card.gate.sandboxed else "passed, but readable (no sandbox)"

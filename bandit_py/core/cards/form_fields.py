"""The fields of the form that adds or edits a card, in the dashboard and on the page."""

import re
from collections.abc import Mapping

from bandit_py.core.cards.spec import Spec
from bandit_py.core.errors import RefusedError
from bandit_py.core.text import printable

# By the name of the card's field: its label and its hint.
TITLE_FIELDS = {"title": ("Title", "What to do, in one line")}
MULTILINE_FIELDS = {
    "checks": ("Checks", "Commands that must exit 0, one a line"),
    "accept": ("Accept", "Criteria in prose, one a line"),
    "body": ("About", "Anything else that the actor should know"),
}
OPTION_FIELDS = {
    "priority": ("Priority", "Higher goes first"),
    "attempts": ("Attempts", "1 to 5, or auto. The best one lands"),
    "review": ("Review", "yes holds green work for your approval"),
}
ALL_FIELDS = TITLE_FIELDS | MULTILINE_FIELDS | OPTION_FIELDS
LIST_FIELDS = ("checks", "accept")


def form_texts(spec: Spec | None) -> dict[str, str]:
    """Return the text that each field starts with. For a new card all are empty."""
    return {name: _as_text(getattr(spec, name)) if spec else "" for name in ALL_FIELDS}


def form_changes(
    spec: Spec | None, before: Mapping[str, str], typed: Mapping[str, str]
) -> dict[str, object]:
    """Return only the fields whose text was changed, since a form cannot show all exactly.

    `spec` is the card as it is now. Raise if that would overwrite another change to a field.
    """
    now = form_texts(spec)
    changes: dict[str, object] = {} if spec else {"title": ""}
    for name, text in typed.items():
        if text in (before[name], now[name]):
            continue
        if now[name] != before[name]:
            raise RefusedError(
                f"Nothing was saved: '{ALL_FIELDS[name][0]}' was changed after you opened this "
                f"form. Open it again to replace what the card has now:\n{now[name]}"
            )
        if name in LIST_FIELDS:
            changes[name] = _items(text, getattr(spec, name) if spec else ())
        elif name in OPTION_FIELDS and not text.strip():
            changes[name] = None if name == "attempts" else "0"
        else:
            changes[name] = text.strip()
    return changes


def _as_text(value: object) -> str:
    """Return the value of a card's field as a form shows it."""
    if isinstance(value, tuple):
        return printable("\n".join(value))
    return "yes" if value is True else printable(str(value or ""))


def _items(text: str, earlier: tuple[str, ...]) -> list[str]:
    """Return one item for each line. An earlier item that is untouched stays as it was, whole."""
    by_text = {printable(item): item for item in sorted(earlier, key=len, reverse=True)}
    pattern = "|".join([*map(re.escape, by_text), ".+"])
    found = re.findall(f"^(?:{pattern})$", text, re.MULTILINE)
    return [by_text.get(item, item) for item in found if item.strip()]

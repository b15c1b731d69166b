"""Puts the names of tests and files, which an actor chose, into a concern of bounded length."""

from collections.abc import Iterable

from bandit_py.core.text import list_some, one_line, printable

MAX_NAME_CHARACTERS = 160
MAX_STORED_NAMES = 200


def list_names(names: Iterable[str]) -> str:
    """Name the first few in a sentence, and say how many more there are."""
    return list_some([_safe(name) for name in names])


def stored_names(names: Iterable[str]) -> tuple[str, ...]:
    """Return as many of the names as the log keeps, each once."""
    return tuple(dict.fromkeys(map(_safe, names)))[:MAX_STORED_NAMES]


def _safe(name: str) -> str:
    """Return a name on one short line that is safe to print."""
    return one_line(printable(name), MAX_NAME_CHARACTERS)

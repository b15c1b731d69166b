"""Expected failures. Each message gives the cause, the value and the next step."""

from collections.abc import Collection, Iterable


class FactoryError(Exception):
    """Bad usage or input."""

    exit_status = 2


class RefusedError(FactoryError):
    """The request was understood, and the answer is no."""

    exit_status = 1


def require_known(name: str, known: Collection[str], kind: str, if_none: str = "") -> None:
    """Raise "There is no KIND 'NAME'" with a suggestion, unless `name` is among the `known`.

    `if_none` is the advice for when nothing at all is known.
    """
    if name not in known:
        advice = suggest(name, known) if known else if_none
        raise FactoryError(f"There is no {kind} '{name}'. {advice}")


def suggest(word: str, known: Iterable[str]) -> str:
    """Return one sentence that names the known word nearest to `word`, or lists them all."""
    from difflib import get_close_matches

    choices = sorted(known)
    if nearest := get_close_matches(word.lower(), choices, n=1):
        return f"Did you mean '{nearest[0]}'?"
    return f"Choose from: {', '.join(choices)}."

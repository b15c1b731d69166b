"""Splits a patch by file, with the edits to guarded files first."""

import re
from collections.abc import Collection

from bandit_py.core.cards.approvals import gate_edits
from bandit_py.core.cards.card import Card


def guarded_first(patch: str, guarded: Collection[str]) -> list[tuple[str, str]]:
    """Split a patch into pairs of a path and its diff, with the `guarded` paths first.

    Those are the edits that a person is asked to look at.
    """
    files = [(_path(text), text) for text in re.split(r"(?m)^(?=diff --git )", patch) if text]
    return sorted(files, key=lambda file: file[0] not in guarded)


def guarded_files(card: Card) -> tuple[str, ...]:
    """Return the card's edited files that need approval: the factory's own, and guarded ones."""
    gate = card.attempt.gate
    return gate_edits(gate) if gate else ()


def _path(text: str) -> str:
    """Return the file's new path from the first line of its diff."""
    return re.split(r' "?b/', text.partition("\n")[0])[-1].removesuffix('"')

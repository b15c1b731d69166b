"""A patch, file by file."""

import re
from collections.abc import Collection

from bandit_py.core.cards.card import Card


def guarded_first(patch: str, guarded: Collection[str]) -> list[tuple[str, str]]:
    """Each path with its part. Edits to the yardstick are what a person is asked to look at."""
    files = [(_path(text), text) for text in re.split(r"(?m)^(?=diff --git )", patch) if text]
    return sorted(files, key=lambda file: file[0] not in guarded)


def guarded_files(card: Card) -> tuple[str, ...]:
    return card.attempt.gate.own_files + card.attempt.gate.guarded if card.attempt.gate else ()


def _path(text: str) -> str:
    return re.split(r' "?b/', text.partition("\n")[0])[-1].removesuffix('"')

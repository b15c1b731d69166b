"""Splits a patch by file, with the edits to guarded files first."""

import re
from collections.abc import Collection

from bandit_py.core.cards.approvals import gate_edits
from bandit_py.core.cards.card import Card


def guarded_first(patch: str, guarded: Collection[str]) -> list[tuple[str, str]]:
    """Split a patch into pairs of a path and its diff, with the `guarded` paths first.

    Those are the edits that a person is asked to look at.
    """
    files = [(changed_path(text), text) for text in split_by_file(patch)]
    return sorted(files, key=lambda file: file[0] not in guarded)


def guarded_files(card: Card) -> tuple[str, ...]:
    """Return the card's edited files that need approval: the factory's own, and guarded ones."""
    gate = card.attempt.gate
    return gate_edits(gate) if gate else ()


def split_by_file(patch: str) -> list[str]:
    """Return each file's part of a patch that git made."""
    return [text for text in re.split(r"(?m)^(?=diff --git )", patch) if text]


def header_value(text: str, name: str) -> str | None:
    """Return what follows `name` in the header of one file's diff, with git's quoting undone."""
    found = re.search(f"(?m)^{name} (.*)", text.partition("\n@@")[0])
    return _unquoted(found[1]) if found else None


def changed_path(text: str) -> str:
    """Return the path of the file that one file's diff leaves behind, or deletes."""
    # Without a rename the first line has one name twice. It may hold spaces, and even ` b/`.
    names = text.partition("\n")[0].removeprefix("diff --git ")
    second = names[len(names) // 2 + 1 :]
    return header_value(text, "rename to") or _unquoted(second).removeprefix("b/")


def _unquoted(name: str) -> str:
    """Return a name that git may have written as a string of C."""
    if not (name.startswith('"') and name.endswith('"')):
        return name
    escaped = name[1:-1].encode(errors="surrogateescape")
    return escaped.decode("unicode_escape").encode("latin-1").decode(errors="surrogateescape")

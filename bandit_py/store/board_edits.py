"""Finds what a person did to the board's folders."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bandit_py.core.cards.card import OPEN_COLUMNS, Card
from bandit_py.core.cards.card_file_writer import render_card
from bandit_py.core.state import State
from bandit_py.store.blobs import digest
from bandit_py.store.files import read_file
from bandit_py.store.projections.board import CARD_FILE, STAMP_FILE, Board, folder_names, read_stamp

MAX_CARD_BYTES = 4_000_000


class Dropped(NamedTuple):
    """A person put a new card in `backlog/`."""

    path: Path  # A Markdown file, or a folder that holds a card.md.


class Edited(NamedTuple):
    """A person changed the `card.md` in a card's folder."""

    card: Card
    folder: Path


class Moved(NamedTuple):
    """A person moved a card's folder to another column."""

    card: Card
    column: str


class Missing(NamedTuple):
    """A card's folder or its `card.md` is gone."""

    card: Card


class Misplaced(NamedTuple):
    """A file or folder on the board that cannot be used where it is."""

    path: Path
    why: str


def find_edits(
    board: Board, state: State, also: Iterable[int]
) -> Iterator[Dropped | Edited | Moved | Missing | Misplaced]:
    """Yield each change that a person made to the board's folders since they were written.

    It looks at the open columns and at the cards in `also`, since `done/` is too large to read each
    time.
    """
    numbers = state.open_ids | set(also)
    untouched = _untouched_folders(board, (state.cards[number] for number in numbers))
    numbers -= set(untouched.values())
    for column in OPEN_COLUMNS:
        for path in _entries(board.column_folder(column), but=untouched):
            if card := _card_of_folder(board, state, path):
                numbers.add(card.id)
                folder = board.find(card)
                if folder and path != folder and not _merge_second_folder(path, folder):
                    yield Misplaced(path, f"it is a second folder of card {card.id}")
            elif column == "backlog" and _is_card(path):
                yield Dropped(path)
            elif _is_card(path) or path.suffix.lower() == ".txt":
                yield Misplaced(path, "a new card is a .md file in backlog/")
    for number in sorted(numbers):
        yield from _changes(board, state.cards[number])


def _untouched_folders(board: Board, cards: Iterable[Card]) -> dict[str, int]:
    """Return the folders that are just as the factory left them, with their cards' numbers.

    Nearly all are at any look, so this is the quick path.
    """
    untouched = {}
    column_folder = cache(board.column_folder)
    for card in cards:
        folder = f"{column_folder(card.column)}/{folder_names(card)[0]}"
        content = read_file(f"{folder}/{CARD_FILE}")
        stamp = read_file(f"{folder}/{STAMP_FILE}")
        if content and stamp == f"{card.id} {card.column} {digest(content)}\n".encode():
            untouched[folder] = card.id
    return untouched


def _changes(board: Board, card: Card) -> Iterator[Edited | Moved | Missing]:
    """Yield what a person did to this card's folder: edited, moved or deleted it."""
    folder = board.find(card)
    if folder is None:
        yield Missing(card)
        return
    _, seen_column, seen = read_stamp(folder)
    content = read_file(folder / CARD_FILE)
    if content is None:
        yield Missing(card)
    elif digest(content) != seen and content != render_card(card.spec).encode():
        yield Edited(card, folder)
    if folder.parent.name not in (seen_column, card.column):
        yield Moved(card, folder.parent.name)


def _card_of_folder(board: Board, state: State, path: Path) -> Card | None:
    """Return the card whose folder is at `path`, if any. A renamed folder gets its name back."""
    match = re.match(r"([1-9][0-9]{0,8})-", path.name)
    if match and int(match[1]) <= state.card_count:
        card = state.cards[int(match[1])]
        if path.name in folder_names(card) and path.is_dir():
            return card
    number, _, _ = read_stamp(path)
    if not number or number > state.card_count:
        return None
    card = state.cards[number]
    if board.find(card):
        return None  # This is a copy, since the first folder is still there.
    path.rename(path.with_name(folder_names(card)[0]))
    return card


def _merge_second_folder(path: Path, folder: Path) -> bool:
    """Try to merge `path` into the card's `folder`, and tell whether nothing is left to report.

    An editor that saves after the card has moved makes the old folder again. Its `card.md` is
    taken, unless the card's own has been edited too.
    """
    is_unedited = digest(read_file(folder / CARD_FILE) or b"") == read_stamp(folder)[2]
    if not _entries(path):
        return True
    if not (is_unedited and _entries(path) == [path / CARD_FILE]):
        return False
    (path / CARD_FILE).replace(folder / CARD_FILE)
    with suppress(OSError):
        path.rmdir()
    return True


def _is_card(path: Path) -> bool:
    """Tell whether the path is a Markdown file, or a folder that holds a `card.md`."""
    is_markdown = path.suffix.lower() in (".md", ".markdown") and path.is_file()
    return is_markdown or (path / CARD_FILE).is_file()


def _entries(folder: Path, but: Container[str] = ()) -> list[Path]:
    """Return the folder's sorted entries, without hidden or editors' files, or those in `but`."""
    names = sorted(os.listdir(folder)) if folder.is_dir() else []  # noqa: PTH208 (it is quicker)
    wanted = (name for name in names if f"{folder}/{name}" not in but)
    return [folder / name for name in wanted if not name.startswith((".", "#", "~"))]

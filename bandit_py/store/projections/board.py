"""Writes each card's folder from its state."""

from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.card import BOARD, Card, Column, output_place
from bandit_py.core.cards.card_file import render_card
from bandit_py.core.describe.events import describe_event, describe_spending
from bandit_py.core.describe.waiting_reasons import reason
from bandit_py.core.text import slug
from bandit_py.store.blobs import Blobs, digest
from bandit_py.store.files import make_folder, read_file, update_file, write_file
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.projections.thread import render_thread, thread_of

CARD_FILE = "card.md"
# What the factory last wrote or read here: the card's id, the column and the hash of card.md.
# It tells a person's change from a folder that a crash left behind the log.
STAMP_FILE = ".seen"


class Board:
    def __init__(self, project: ProjectPaths, blobs: Blobs) -> None:
        self._project, self._blobs = project, blobs

    def make_columns(self) -> None:
        for column in BOARD:
            make_folder(self.column_folder(column))

    def column_folder(self, column: Column) -> Path:
        return (self._project.home if column == "cancelled" else self._project.board) / column

    def folder(self, card: Card) -> Path:
        return self.column_folder(card.column) / folder_names(card)[0]

    def find(self, card: Card) -> Path | None:
        """Where the card's folder is now, which a crash or a person may have changed."""
        columns: tuple[Column, ...] = (card.column, *BOARD, "cancelled")
        places = (self.column_folder(c) / name for name in folder_names(card) for c in columns)
        return next((place for place in places if place.is_dir()), None)

    def write(self, card: Card) -> None:
        # A folder that is on its way between two columns can slip past one search.
        folder, found = self.folder(card), self.find(card) or self.find(card)
        _, seen_column, seen = read_stamp(found or folder)
        if found and found.parent.name not in (seen_column, card.column):
            return  # A person moved it, and that has not been read yet.
        if found and found != folder:
            folder.parent.mkdir(exist_ok=True)
            found.rename(folder)
        elif not found:
            make_folder(folder)
        wanted, present = render_card(card.spec).encode(), read_file(folder / CARD_FILE)
        # Anything else is a person's edit that has not been read yet.
        if present in (None, wanted) or digest(present or b"") == seen:
            if present != wanted:
                write_file(folder / CARD_FILE, wanted, within=folder)
            seen = digest(wanted)
        write_stamp(folder, card.id, card.column, seen)
        pages = {"status.md": _status(card)}
        if issue := card.spec.issue:
            pages["issue.md"] = f"# {issue.title}\n\n{issue.url}\n\n{issue.text}\n"
        if thread := thread_of(card, self._blobs):
            pages["consult.md"] = render_thread(card, thread)
        for name, text in pages.items():
            update_file(folder / name, text.encode(), folder)
        for name, blob in _attachments(card).items():
            if blob and not (folder / name).exists():
                update_file(folder / name, self._blobs.get(blob) or b"", folder)


def _attachments(card: Card) -> dict[str, str | None]:
    artifacts = {
        f"artifacts/round-{turn.round}-{name}": blob
        for turn in card.turns
        for name, blob in (turn.artifacts or {}).items()
    }
    for came in card.history(e.CardMigrated):
        artifacts |= {f"earlier/{name}": blob for name, blob in came.files.items()}
    for gate in card.history(e.GateFinished):
        artifacts |= {output_place(*kept): kept[1] for kept in (gate.result.outputs or {}).items()}
    return {"dropped.md": card.history(e.CardCreated)[0].dropped, **artifacts}


def folder_names(card: Card) -> list[str]:
    """Its name today, then those of its earlier titles."""
    writings = [event for event in card.events if isinstance(event, e.CardCreated | e.CardEdited)]
    return list(dict.fromkeys(f"{card.id}-{slug(w.spec.title)}" for w in reversed(writings)))


def read_stamp(folder: Path) -> tuple[int | None, str | None, str | None]:
    match (read_file(folder / STAMP_FILE) or b"").decode(errors="replace").split():
        case [number, column, seen] if number.isdecimal():
            return int(number), column, seen
    return None, None, None


def write_stamp(folder: Path, number: int, column: str, seen: str | None) -> None:
    update_file(folder / STAMP_FILE, f"{number} {column} {seen}\n".encode(), folder)


def _status(card: Card) -> str:
    facts = {
        "Column": card.column,
        "Reason": reason(card),
        "Rounds": card.rounds,
        "Evidence": card.evidence,
        "Model-written checks, not approved": "; ".join(card.spec.model_checks) or None,
        "Commit": card.delivery.commit,
        "Spent": describe_spending(card.settled_usage) if card.turns else None,
    }
    lines = [
        f"# Card {card.id}\n\nWritten from the log. To change the card, edit {CARD_FILE}.\n",
        *(f"- {name}: {value}" for name, value in facts.items() if value is not None),
        "\n## Timeline\n",
        *(f"- {event.ts} {describe_event(event)}" for event in card.events),
    ]
    return "\n".join(lines) + "\n"

"""Writes each card's folder from its state."""

from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.card import BOARD_COLUMNS, Card, Column, output_path
from bandit_py.core.cards.card_file_writer import render_card
from bandit_py.core.describe.amounts import describe_spending
from bandit_py.core.describe.events import describe_event
from bandit_py.core.describe.grading import card_findings
from bandit_py.core.describe.waiting_reasons import own_reason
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
    """The folders under `.bandit/board/`: one for each column, and in it one for each card."""

    def __init__(self, project: ProjectPaths, blobs: Blobs) -> None:
        self._project = project
        self._blobs = blobs

    def make_columns(self) -> None:
        """Make the folder of each column, where it is missing."""
        for column in BOARD_COLUMNS:
            make_folder(self.column_folder(column))

    def column_folder(self, column: Column) -> Path:
        """Return the column's folder. That of cancelled cards is beside the board."""
        if column == "cancelled":
            return self._project.home / column
        return self._project.board / column

    def folder(self, card: Card) -> Path:
        """Return where the card's folder belongs, by its column and its title."""
        return self.column_folder(card.column) / folder_names(card)[0]

    def find(self, card: Card) -> Path | None:
        """Return where the card's folder is now, which a crash or a person may have changed."""
        columns: tuple[Column, ...] = (card.column, *BOARD_COLUMNS, "cancelled")
        places = (self.column_folder(c) / name for name in folder_names(card) for c in columns)
        return next((place for place in places if place.is_dir()), None)

    def write(self, card: Card) -> None:
        """Move the card's folder to its column and update it, but undo no person's change."""
        folder = self.folder(card)
        # A folder that is on its way between two columns can slip past one search.
        found = self.find(card) or self.find(card)
        _, seen_column, seen = read_stamp(found or folder)
        if found and found.parent.name not in (seen_column, card.column):
            return  # A person moved it, and that has not been read yet.
        if found and found != folder:
            folder.parent.mkdir(exist_ok=True)
            found.rename(folder)
        elif not found:
            make_folder(folder)
        seen = _write_card_file(card, folder, seen)
        write_stamp(folder, card.id, card.column, seen)
        self._write_pages(card, folder)

    def _write_pages(self, card: Card, folder: Path) -> None:
        """Write the files in a card's folder that people only read."""
        pages = {"status.md": _render_status(card)}
        if issue := card.spec.issue:
            pages["issue.md"] = f"# {issue.title}\n\n{issue.url}\n\n{issue.text}\n"
        if thread := thread_of(card, self._blobs):
            pages["consult.md"] = render_thread(card, thread)
        for name, text in pages.items():
            update_file(folder / name, text.encode(), folder)
        for name, blob in _attachments(card).items():
            if blob and not (folder / name).exists():
                update_file(folder / name, self._blobs.get(blob) or b"", folder)


def _write_card_file(card: Card, folder: Path, seen: str | None) -> str | None:
    """Write `card.md` unless a person has edited it, and return the hash for the stamp.

    `seen` is the hash of what the factory last wrote or read there.
    """
    wanted = render_card(card.spec).encode()
    present = read_file(folder / CARD_FILE)
    if present != wanted:
        if present is not None and digest(present) != seen:
            return seen  # A person's edit has not been read yet.
        write_file(folder / CARD_FILE, wanted, within=folder)
    return digest(wanted)


def _attachments(card: Card) -> dict[str, str | None]:
    """Return the blobs that are copied into the card's folder, by their paths in it."""
    artifacts = {
        f"artifacts/round-{turn.round}-{name}": blob
        for turn in card.turns
        for name, blob in (turn.artifacts or {}).items()
    }
    for migrated in card.history(e.CardMigrated):
        artifacts |= {f"earlier/{name}": blob for name, blob in migrated.files.items()}
    for gate in card.history(e.GateFinished):
        for path, blob in (gate.result.outputs or {}).items():
            artifacts[output_path(path, blob)] = blob
    return {"dropped.md": card.history(e.CardCreated)[0].dropped, **artifacts}


def folder_names(card: Card) -> list[str]:
    """Return the name of the card's folder today, then its names under earlier titles."""
    specs = [event.spec for event in card.events if isinstance(event, e.CardCreated | e.CardEdited)]
    return list(dict.fromkeys(f"{card.id}-{slug(spec.title)}" for spec in reversed(specs)))


def read_stamp(folder: Path) -> tuple[int | None, str | None, str | None]:
    """Return the card's number, column and `card.md` hash as last seen, or three Nones."""
    match (read_file(folder / STAMP_FILE) or b"").decode(errors="replace").split():
        case [number, column, seen] if number.isdecimal():
            return int(number), column, seen
    return None, None, None


def write_stamp(folder: Path, number: int, column: str, seen: str | None) -> None:
    """Record in the folder its card's number, its column and the hash of its `card.md`."""
    update_file(folder / STAMP_FILE, f"{number} {column} {seen}\n".encode(), folder)


def _render_status(card: Card) -> str:
    """Return the card's `status.md`: its main facts, then its timeline."""
    facts = {
        "Column": card.column,
        "Reason": own_reason(card),
        "Rounds": card.rounds,
        "Evidence": card.evidence,
        "Model-written checks, not approved": "; ".join(card.spec.model_checks) or None,
        "Commit": card.delivery.commit,
        "Spent": describe_spending(card.settled_usage) if card.turns else None,
    }
    lines = [
        f"# Card {card.id}\n\nWritten from the log. To change the card, edit {CARD_FILE}.\n",
        *(f"- {name}: {value}" for name, value in facts.items() if value is not None),
        *(f"- {each.line}" for each in card_findings(card)),
        "\n## Timeline\n",
        *(f"- {event.ts} {describe_event(event)}" for event in card.events),
    ]
    return "\n".join(lines) + "\n"

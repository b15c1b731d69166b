"""Writes what each serf did on a card into its folder."""

from collections import defaultdict

from bandit_py.core import events as e
from bandit_py.core.card import Card
from bandit_py.core.story import tell
from bandit_py.store.blobs import Blobs
from bandit_py.store.files import update_file
from bandit_py.store.project import Project


def write_journals(project: Project, blobs: Blobs, card: Card) -> None:
    entries: dict[str, list[str]] = defaultdict(list)
    for event in card.events:
        if not (isinstance(event, e.TurnFinished | e.StepFailed) and (turn := event.turn)):
            continue
        entry = f"- {event.ts} {turn.seat.label}, {tell(event)}"
        if turn.reply:
            name = f"outputs/card-{card.id}-{event.seq}-{event.step}.md"
            entry += f" [reply](../{name})"
            if not (output := project.serfs / turn.role / name).exists():
                update_file(output, blobs.text(turn.reply).encode())
        entries[turn.role].append(entry)
    for role, lines in entries.items():
        journal = "\n".join([f"# Card {card.id}: {card.spec.title}", "", *lines, ""])
        update_file(project.serfs / role / "journal" / f"card-{card.id}.md", journal.encode())

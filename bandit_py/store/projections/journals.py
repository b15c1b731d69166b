"""Writes what each serf did on a card into its folder."""

from collections import defaultdict
from pathlib import Path

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.cards.verdict_accuracy import judgements
from bandit_py.core.config.serf import Serf, render_serf
from bandit_py.core.describe.events import describe_event
from bandit_py.core.text import slug
from bandit_py.store.blobs import Blobs
from bandit_py.store.files import update_file
from bandit_py.store.paths import ProjectPaths


def write_journals(project: ProjectPaths, blobs: Blobs, card: Card) -> None:
    """Write the card's page in the journal of each serf who took a turn, and of each grader."""
    journals: dict[Path, list[str]] = defaultdict(list)
    for event in card.events:
        if not isinstance(event, e.TurnEnded) or event.turn is None:
            continue
        turn = event.turn
        folder = _serf_folder(project, card, event.step, turn)
        entry = f"- {event.ts} {turn.seat.label}, {describe_event(event)}"
        if turn.reply:
            name = f"outputs/card-{card.id}-{event.seq}-{event.step}.md"
            entry += f" [reply](../{name})"
            if not (folder / name).exists():
                update_file(folder / name, blobs.text(turn.reply).encode())
        journals[folder / "journal"].append(entry)
    for judgement in judgements(card):
        stated = "" if judgement.confidence is None else f" at {judgement.confidence:g}"
        entry = f"- round {judgement.round}: {judgement.verdict}{stated}; then {judgement.sequel}"
        journals[project.home / "grading" / slug(judgement.model)].append(entry)
    for folder, lines in journals.items():
        journal = "\n".join([f"# Card {card.id}: {card.spec.title}", "", *lines, ""])
        update_file(folder / f"card-{card.id}.md", journal.encode())


def _serf_folder(project: ProjectPaths, card: Card, step: str, turn: e.Turn) -> Path:
    """Return the folder of the serf who took the turn.

    A summoned role or a specialist is a child, for one card, of the serf who needed it. Its
    `serf.md` is written here.
    """
    is_summoned = step == "consult" and turn.role != "critic"
    if not (is_summoned or turn.role == "specialist"):
        return project.serfs / turn.role
    parent = "critic" if is_summoned else "actor"
    name = f"{turn.role}-{card.id}"
    mission = f"Card {card.id}: {card.spec.title}"
    specialist = card.attempt.specialist
    if not is_summoned and specialist and specialist.mission:
        mission = specialist.mission
    child = Serf(
        mission=mission,
        parent=parent,
        role=turn.role,
        summonable=False,
        agent=turn.seat.agent,
        model=turn.model,
    )
    folder = project.serfs / parent / "children" / name
    update_file(folder / "serf.md", render_serf(name, child).encode())
    return folder

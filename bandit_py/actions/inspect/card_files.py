"""Reads what a card's steps have stored: texts, documents and screenshots.

A file is found only through the card that names it, and nothing of a hidden check is found.
"""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bandit_py.actions.agents.family import card_in_child
from bandit_py.actions.factory import Factory
from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.results import CheckRun
from bandit_py.gate.run import screenshots
from bandit_py.store.files import read_file
from bandit_py.system.sandbox.package_caches import project_folder

SIGNATURE_BYTES = 16
_IMAGE_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBP",
}


class CardFile(NamedTuple):
    """A file that a card names."""

    name: str
    key: str  # Its blob, or the file name of a check's screenshot.
    is_image: bool


def where_worked(factory: Factory, card: Card) -> tuple[Factory, Card]:
    """Return the factory and the card that hold the work: a child's, if it was handed down."""
    found = card_in_child(factory, card) if card.spec.to else None
    if not found:
        return factory, card
    child, child_card = found
    child.store.refusal = factory.store.refusal  # An agent here is an agent there too.
    return where_worked(child, child_card)


def may_read_turn(factory: Factory, event: e.StepEvent) -> bool:
    """Tell whether the turn may be read. The examiner's holds tests that no agent is to read."""
    return not (event.step == "examine" and factory.store.refusal)


def shown_runs(event: e.GateFinished) -> list[CheckRun]:
    """Return the runs of a gate whose output may be shown, which are those of no hidden check."""
    return [run for run in event.result.runs if run.owner != "hidden"]


def left_files(factory: Factory, card: Card) -> list[CardFile]:
    """Return the files that hands-on graders left, and those from before a migration."""
    named = [
        (f"Round {turn.round}: {name}", blob)
        for turn in card.turns
        for name, blob in (turn.artifacts or {}).items()
    ]
    named += [each for event in card.history(e.CardMigrated) for each in event.files.items()]
    path_of = factory.store.blobs.path
    return [CardFile(name, blob, _is_image(path_of(blob))) for name, blob in named]


def attachments(factory: Factory, run: CheckRun) -> list[CardFile]:
    """Return the screenshots of a run's failed tests that are still kept."""
    return [
        CardFile(failure.test, Path(name).name, _is_image(path))
        for failure in run.failures
        for name in failure.attachments
        if (path := _kept_screenshot(factory, name))
    ]


def read_card_file(factory: Factory, card: Card, key: str) -> bytes:
    """Return the content of the card's file with this key. Raise if it has none."""
    runs = [run for gate in card.history(e.GateFinished) for run in shown_runs(gate)]
    names = (name for run in runs for failure in run.failures for name in failure.attachments)
    screenshot = next((name for name in names if Path(name).name == key), None)
    content = None
    if screenshot and (path := _kept_screenshot(factory, screenshot)):
        content = read_file(path, screenshots.MAX_BYTES)
    elif key in _blobs_of(factory, card) or any(run.output == key for run in runs):
        content = factory.store.blobs.get(key)
    if content is None:
        raise FactoryError("This card has no such file, or it is no longer stored.")
    return content


def image_type(content: bytes) -> str | None:
    """Return the media type of a raster image, judged by its first bytes, or None for all else."""
    signatures = _IMAGE_SIGNATURES.items()
    return next((kind for kind, start in signatures if re.match(start, content, re.DOTALL)), None)


def _blobs_of(factory: Factory, card: Card) -> set[str | None]:
    """Return the blobs of the card's turns, of its documents and of its migrated files."""
    blobs: set[str | None] = {*card.outputs.values()}
    for event in card.events:
        if isinstance(event, e.TurnEnded) and event.turn and may_read_turn(factory, event):
            turn = event.turn
            blobs |= {turn.prompt, turn.transcript, turn.reply, *(turn.artifacts or {}).values()}
        elif isinstance(event, e.CardMigrated):
            blobs.update(event.files.values())
    return blobs


def _kept_screenshot(factory: Factory, name: str) -> Path | None:
    """Return a screenshot's path, unless it is gone. Agents can put a link or a pipe there."""
    with suppress(OSError, RuntimeError):  # The second is raised for a loop of links.
        path = Path(name).resolve()
        if path.is_relative_to(project_folder(factory.project.root)) and path.is_file():
            return path
    return None


def _is_image(path: Path) -> bool:
    """Tell whether the file is there and starts as a raster image does."""
    with suppress(OSError), path.open("rb") as file:
        return image_type(file.read(SIGNATURE_BYTES)) is not None
    return False

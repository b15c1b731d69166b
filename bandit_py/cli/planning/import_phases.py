"""`factory import`."""

from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.everyday.init_repository import make_first_commit
from bandit_py.actions.planning.import_phases import ImportedPhase, import_phases
from bandit_py.actions.planning.phase_files import find_document
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say, say_json, warn
from bandit_py.core.describe.json_views import card_view
from bandit_py.core.text import one_line

OUTCOMES = {
    "added": "added as card",
    "updated": "updated in card",
    "unchanged": "is already card",
    "started": "has changed, but too late for card",
}


def import_document(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="A phase document, a plan or its folder; by default .spec/init/PHASES.md.",
        ),
    ] = None,
    start: Annotated[
        int | None, typer.Option("--from", metavar="N", help="Skip the phases before Phase N.")
    ] = None,
    approve_checks: Annotated[
        bool,
        typer.Option(
            "--approve-checks", help="You have read a planner's checks: count them yours."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Make a card of each `## Phase N: title`. Safe to repeat."""
    factory = open_current_factory()
    path = find_document(factory, file)
    make_first_commit(factory)
    imported = import_phases(factory, path, start, approve_checks or None)
    if as_json:
        say_json(
            [
                card_view(factory.store.state, entry.card)
                | {"phase": entry.phase.number, "outcome": entry.outcome}
                for entry in imported.phases
            ]
        )
    for entry in imported.phases:
        for line in _describe_phase(entry):
            say(line, err=as_json)
    for card in imported.orphans:
        warn(f"Card {card.id} has lost its phase, and stays. To drop it: factory cancel {card.id}")
    if any(card.spec.model_checks for card in imported.cards if card.column == "backlog"):
        warn("Model-written checks cannot prove a card. Read them, then add --approve-checks.")


def _describe_phase(entry: ImportedPhase) -> list[str]:
    """Return lines that say what became of an imported phase, and which checks its card has."""
    phase = entry.phase
    card = entry.card
    lines = [f"Phase {phase.number} {OUTCOMES[entry.outcome]} {card.id}: {one_line(phase.title)}"]
    if entry.outcome == "started":
        lines += [f"  That card is left as it is ({card.column}). See: factory card {card.id}"]
    elif entry.outcome != "unchanged":
        lines += [f"  Check: {check}" for check in card.spec.checks]
        lines += [f"  Model-written check: {check}" for check in card.spec.model_checks]
    return lines

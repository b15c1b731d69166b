"""How long the factory itself takes over a card."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial

from benchmarks.rig import CHECK, WORK, Comparison, Rig, rig
from benchmarks.table import Row, median_ms

MOST_RATIO = 1.25


def card(comparison: Comparison) -> Iterator[Row]:
    yield _per_card("Time per card, no sandbox", comparison, "off")
    if shutil.which("bwrap"):
        yield _per_card("Time per card, sandbox on", comparison, "on")


def parallel() -> Iterator[Row]:
    with rig(workers=8, checks=[{"name": "suite", "command": "sleep 2"}]) as project:
        project.set_work(f"sleep 4; {WORK}")
        seconds = project.seconds_to_land(32)
    ideal = 32 * 60 / (4 * 6)
    yield Row("32 cards on 8 workers", 32 * 60 / seconds, "cards/min", ideal, at_least=0.65)


def _per_card(measure: str, comparison: Comparison, sandbox: str) -> Row:
    cards, repeats = (5, 1) if comparison.is_small else (15, 3)
    with ExitStack() as stack:
        projects = [
            stack.enter_context(rig(program=program, sandbox=sandbox))
            for program in comparison.programs
        ]
        ours, *released = median_ms(
            repeats, *(partial(_seconds_per_card, project, cards) for project in projects)
        )
    if not released:
        return Row(measure, ours, "ms")
    return Row(f"{measure}, against the released commit", ours, "ms", *released, at_most=MOST_RATIO)


def _seconds_per_card(project: Rig, count: int) -> float:
    """Land cards whose checks stay in force. The daemon's start and stop are not counted."""
    drain = (project.program, "start", "--drain")
    empty = project.seconds(*drain)
    before = len(project.events("card.landed"))
    numbers = range(before + 1, before + count + 1)
    project.add_tasks([f"Card {n}", "--check", CHECK.format(number=n)] for n in numbers)
    seconds = project.seconds(*drain)
    assert len(project.events("card.landed")) == before + count, project.ok("board")
    return (seconds - empty) / count

"""What a long history costs."""

from collections.abc import Iterator

import psutil

from benchmarks.rig import Rig, rig
from benchmarks.table import Row, median_ms
from tests.kit.project import FACTORY, wait_until

MANY = 10_000
BATCH = 250


def growth() -> Iterator[Row]:
    with rig() as empty, rig() as project:
        for each in (empty, project):
            each.seconds_to_land(1)
        grow(project, MANY // 10)
        (tenth,) = median_ms(3, lambda: project.seconds(FACTORY, "replay"))
        grow(project, MANY)
        (whole,) = median_ms(1, lambda: project.seconds(FACTORY, "replay"))
        yield Row("`replay` of 10,000 cards, against 1,000", whole, "ms", tenth, at_most=12)
        yield Row("Daemon's memory with 10,000 cards", _megabytes(project), "MB", at_most=200)
        yield _against(empty, project, "card", "1")
        yield _against(empty, project, "task", "One more", "--check", "true")


def _against(empty: Rig, project: Rig, *args: str) -> Row:
    many, few = median_ms(
        11, lambda: project.seconds(FACTORY, *args), lambda: empty.seconds(FACTORY, *args)
    )
    return Row(f"`{args[0]}` with 10,000 finished cards, against one", many, "ms", few, at_most=1.5)


def grow(project: Rig, total: int) -> None:
    """Write the first card's events again and again, under new numbers."""
    store = project.store()
    with store.locked() as state:
        story, first = state.cards[1].events, state.card_count + 1
    for start in range(first, total + 1, BATCH):
        numbers = range(start, min(start + BATCH, total + 1))
        with store.transaction() as transaction:
            transaction.append(
                *(event.model_copy(update={"card": n}) for n in numbers for event in story)
            )


def _megabytes(project: Rig) -> float:
    """At its worst: with no snapshot to start from, and having landed a card."""
    (project.root / ".git/factory/snapshot.db").unlink()
    with project.daemon() as daemon:
        project.add_cards(1)
        landed = f"card-{MANY + 1}.txt"
        wait_until((project.root / landed).exists, landed)
        return psutil.Process(daemon.pid).memory_info().rss / 1e6

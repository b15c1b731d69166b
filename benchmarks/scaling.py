"""Remote workers, on a real Temporal server and a git server, all on this one machine."""

import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from bandit_py.core import events as e
from benchmarks import queue_model
from benchmarks.rig import WORK, Rig, rig
from benchmarks.table import HEAD, Row
from tests.kit import counterparts
from tests.kit.cluster import Cluster

AGENT_SECONDS = 4
CARDS_PER_WORKER = 10
STEP_CARDS = 8
APPENDS = 200


def measure() -> tuple[str, bool]:
    """The page's figures, and whether the target is met."""
    four, one = (_cards_per_minute(workers) for workers in (4, 1))
    row = Row("Four workers against one", four, "cards/min", one, at_least=3.2)
    with rig() as project:
        here, append = _step_seconds(project), _append_seconds(project)
    with _remote(1, WORK) as project:
        there = _step_seconds(project)
    added = ["| Step | Local | Remote | Added |", "|---|--:|--:|--:|"]
    for step in ("work", "gate", "grade"):
        times = here[step], there[step], there[step] - here[step]
        added.append(f"| {step} | {' | '.join(f'{1000 * s:,.0f} ms' for s in times)} |")
    seconds = there | {"work": there["work"] + AGENT_SECONDS, "recheck": there["gate"]}
    simulated = queue_model.table(seconds | {s: here[s] for s in ("stack", "land")}, append)
    return "\n\n".join([f"{HEAD}\n{row}", "\n".join(added), simulated]), row.is_met


@contextmanager
def _remote(workers: int, work: str) -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="factory-benchmark-") as folder:
        cluster = Cluster(Path(folder), counterparts.need("temporal"))
        try:
            for machine in [cluster.machine(work=work).start("--slots", 1) for _ in range(workers)]:
                machine.ready()
            with rig(workers=workers, temporal=cluster.settings()) as project:
                yield project
        finally:
            cluster.close()


def _cards_per_minute(workers: int) -> float:
    """From the first step's start to the last landing."""
    with _remote(workers, f"sleep {AGENT_SECONDS}; {WORK}") as project:
        project.seconds_to_land(count := workers * CARDS_PER_WORKER)
        first, last = project.events("step.started")[0], project.events("card.landed")[-1]
    return 60 * count / (_time(last) - _time(first))


def _step_seconds(project: Rig) -> dict[str, float]:
    """The median of each step, with one card at a time."""
    began, took = {}, dict[str, list[float]]()
    with project.daemon():
        for number in range(1, STEP_CARDS + 1):
            project.add_cards(1)
            project.ok("wait", number)
    for event in project.events():
        if event["type"] == "step.started":
            began[event["token"]] = _time(event)
        elif issubclass(e.EVENT_TYPES[event["type"]], e.StepEnded):
            took.setdefault(event["step"], []).append(_time(event) - began[event["token"]])
    return {step: statistics.median(samples) for step, samples in took.items()}


def _append_seconds(project: Rig) -> float:
    store, began = project.store(), time.perf_counter()
    for _ in range(APPENDS):
        with store.transaction() as transaction:
            transaction.append(e.RunResumed())
    return (time.perf_counter() - began) / APPENDS


def _time(event: dict[str, str]) -> float:
    return datetime.fromisoformat(event["ts"]).timestamp()

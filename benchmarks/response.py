"""How soon the factory answers, and what it costs while it waits."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.rig import WORK, Rig, rig
from benchmarks.table import Row, median_ms
from tests.kit.project import FACTORY, wait_until

IDLE_SECONDS = 20
REST_SECONDS = 0.4
ONE_MODEL = "import pydantic\nclass Model(pydantic.BaseModel):\n    name: str"
BARE_WAKER = """
import subprocess, sys, watchfiles
for _ in watchfiles.watch(sys.argv[1], step=10, debounce=50):
    subprocess.run(["sh", sys.argv[2]])
"""


def startup() -> Iterator[Row]:
    with rig() as project:
        task, floor = median_ms(
            15,
            lambda: project.seconds(FACTORY, "task", "A card", "--check", "true"),
            lambda: project.seconds(sys.executable, "-c", ONE_MODEL),
        )
    yield Row("`task`, against importing pydantic", task, "ms", floor, at_most=2)


def wake() -> Iterator[Row]:
    with rig() as project, project.daemon():
        began, watched = project.control / "began", project.folder / "watched"
        watched.mkdir()
        project.set_work(f": >{began}; {WORK}")
        argv = [sys.executable, "-c", BARE_WAKER, watched, project.agent]
        env = project.env | {"FACTORY_STEP": "work"}
        with subprocess.Popen(argv, cwd=project.control, env=env) as waker:
            try:
                wait_until(lambda: _append(watched) and began.exists(), "the bare watcher")
                ours, bare = median_ms(
                    11, lambda: _from_task(project, began), lambda: _from_append(watched, began)
                )
            finally:
                waker.terminate()
    yield Row("From a new card to its agent starting", ours, "ms", bare, at_most=3)


def idle() -> Iterator[Row]:
    with rig() as project, project.daemon() as daemon:
        time.sleep(2)
        process = psutil.Process(daemon.pid)
        before = sum(process.cpu_times()[:4])
        time.sleep(IDLE_SECONDS)
        spent = sum(process.cpu_times()[:4]) - before
    yield Row("Idle daemon", 100 * spent / IDLE_SECONDS, "% of a core", at_most=0.5)


def _from_task(project: Rig, began: Path) -> float:
    """From the event's own time, since the agent often starts before `task` has returned."""
    _rest(began)
    number = len(project.events("card.created")) + 1
    project.task("A card", "--check", f"test -f card-{number}.txt")
    wait_until(lambda: project.events("card.landed", card=number), f"card {number}")
    with project.store().locked() as state:
        return began.stat().st_mtime - state.cards[number].events[0].time


def _from_append(watched: Path, began: Path) -> float:
    _rest(began)
    appended = _append(watched)
    wait_until(began.exists, "the bare agent")
    return began.stat().st_mtime - appended


def _rest(began: Path) -> None:
    time.sleep(REST_SECONDS)
    began.unlink()


def _append(folder: Path) -> float:
    now = time.time()
    with (folder / "log").open("ab", buffering=0) as file:
        file.write(b"{}\n")
        os.fsync(file.fileno())
    return now

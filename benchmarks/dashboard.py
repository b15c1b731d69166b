"""The dashboard, on a real pseudo-terminal of 160 by 45 cells."""

import os
import pty
import random
import select
import sys
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks.growth import MANY, grow
from benchmarks.rig import Rig, rig
from benchmarks.table import Row, median_ms
from tests.kit.project import DEADLINE_SECONDS, FACTORY, wait_until

AGENTS = 8
IDLE_SECONDS = 20
# Fifty words a second, for as long as the file is there.
STREAMER = """
import itertools, os, sys, time
for n in itertools.count():
    if os.path.exists(sys.argv[1]):
        print(f"word{n}", end=" " if n % 12 else "\\n", flush=True)
    time.sleep(0.02)
"""


def frame() -> Iterator[Row]:
    with rig() as empty, rig() as project:
        project.seconds_to_land(1)
        grow(project, MANY)
        many, none = median_ms(
            9, lambda: _first_frame(project, "#10000"), lambda: _first_frame(empty, "is empty")
        )
    measure = "Dashboard's first frame with 10,000 finished cards, against none"
    yield Row(measure, many, "ms", none, at_most=1.5)


def keys() -> Iterator[Row]:
    with rig(workers=AGENTS) as project:
        switch, streamer = project.control / "streaming", project.control / "streamer.py"
        streamer.write_text(STREAMER)
        project.set_work(f"{sys.executable} {streamer} {switch}")
        project.add_cards(AGENTS)
        for mark in ("upper-mark", "lower-mark"):  # Only the chosen card shows its criterion.
            project.task("Waiting", "--accept", mark, "--after", 1)
        pauses = random.Random(0)

        def press(is_streaming: bool) -> float:
            switch.touch() if is_streaming else switch.unlink()
            terminal.wait(1)
            seconds = 0.0
            for key, mark in (("j", "lower-mark"), ("k", "upper-mark")) * 3:
                terminal.wait(pauses.uniform(0.1, 0.3))
                seconds += terminal.press(key, mark)
            return seconds / 6

        with project.daemon():
            wait_until(lambda: len(project.events("step.started", step="work")) == AGENTS)
            with _dashboard(project) as terminal:
                terminal.press("", f"{AGENTS} running")
                terminal.press("h", "upper-mark")
                busy, quiet = median_ms(9, lambda: press(True), lambda: press(False))
    yield Row("A key with eight agents streaming, against none", busy, "ms", quiet, at_most=2)


def rest() -> Iterator[Row]:
    with rig() as project:
        project.seconds_to_land(5)
        with project.daemon(), _dashboard(project) as terminal:
            terminal.press("", "proven")
            terminal.wait(3)
            before = sum(terminal.process.cpu_times()[:4])
            terminal.wait(IDLE_SECONDS)
            spent = sum(terminal.process.cpu_times()[:4]) - before
    yield Row("Idle dashboard", 100 * spent / IDLE_SECONDS, "% of a core", at_most=1)


class Terminal:
    def __init__(self, descriptor: int, process: psutil.Popen) -> None:
        self._descriptor, self.process = descriptor, process

    def press(self, key: str, answer: str) -> float:
        """The seconds until `answer` has been drawn."""
        began, seen = time.perf_counter(), b""
        os.write(self._descriptor, key.encode())
        while answer.encode() not in seen:
            assert time.perf_counter() - began < DEADLINE_SECONDS, seen[-2000:]
            seen += self._read(1)
        return time.perf_counter() - began

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self._read(left)

    def _read(self, seconds: float) -> bytes:
        is_ready = select.select([self._descriptor], [], [], seconds)[0]
        return os.read(self._descriptor, 1 << 16) if is_ready else b""


@contextmanager
def _dashboard(project: Rig) -> Iterator[Terminal]:
    ours, its = pty.openpty()
    termios.tcsetwinsize(its, (45, 160))
    env = project.env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its)
    process = psutil.Popen([FACTORY, "watch"], cwd=project.root, env=env, **streams)
    try:
        yield Terminal(ours, process)
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(its)


def _first_frame(project: Rig, words: str) -> float:
    with _dashboard(project) as terminal:
        return terminal.press("", words)

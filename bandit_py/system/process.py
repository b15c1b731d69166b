"""Runs one child process to its end, and leaves nothing of it behind."""

import os
import selectors
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bandit_py.core.faults import FaultError
from bandit_py.system import reaper

TICK_SECONDS = 0.1
# A longer gap between two ticks means that the machine slept, which counts toward no limit.
MAX_TICK_SECONDS = 1.0
CHUNK_BYTES = 1 << 16
MAX_DRAIN_CHUNKS = 64

Reader = Callable[[bytes], None]


@dataclass(frozen=True)
class Leash:
    """How a step holds its processes: all carry the token, and all end when `stop` is set."""

    token: str
    stop: threading.Event = field(default_factory=threading.Event)


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdin: Path | None = None


def run(
    command: Command,
    leash: Leash,
    stdout: Reader,
    stderr: Reader | None,
    is_over: Callable[[float], bool],
) -> int | None:
    """Return the exit status, or None if `is_over(seconds awake)` ended the process.

    Without a `stderr` reader both streams go to `stdout`. The run ends when the process exits,
    even if a child of it holds the pipes. Raises OSError if the program cannot start, and
    FaultError when the leash is pulled.
    """
    older = reaper.running_pids()
    with ExitStack() as stack:
        process = stack.enter_context(_spawn(command, leash, merged=stderr is None))
        selector = stack.enter_context(selectors.DefaultSelector())
        for pipe, reader in ((process.stdout, stdout), (process.stderr, stderr)):
            if pipe:
                selector.register(pipe, selectors.EVENT_READ, reader)
        exited = _exit_signal(process)
        stack.callback(os.close, exited)
        selector.register(exited, selectors.EVENT_READ)
        try:
            for seconds in _awake_seconds():
                _read_ready(selector, TICK_SECONDS)
                status = process.returncode
                if status is not None or leash.stop.is_set() or is_over(seconds):
                    break
        finally:
            reaper.end_tree(process.pid, leash.token, spare=older)
        for _ in range(MAX_DRAIN_CHUNKS):
            if not _read_ready(selector, 0):
                break
    if status is None and leash.stop.is_set():
        raise FaultError("stopped", "the step was stopped")
    return status


def _spawn(command: Command, leash: Leash, merged: bool) -> subprocess.Popen[bytes]:
    with (command.stdin or Path(os.devnull)).open("rb") as stdin:
        return subprocess.Popen(
            command.argv,
            cwd=command.cwd,
            # Some programs work in $PWD, wherever they were started.
            env={**command.env, "PWD": str(command.cwd), **reaper.mark(leash.token)},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merged else subprocess.PIPE,
            start_new_session=True,
        )


def _exit_signal(process: subprocess.Popen[bytes]) -> int:
    """A descriptor that becomes readable the moment the process exits."""
    readable, writable = os.pipe()

    def wait() -> None:
        process.wait()
        os.close(writable)

    threading.Thread(target=wait, daemon=True).start()
    return readable


def _read_ready(selector: selectors.BaseSelector, timeout: float) -> bool:
    ready = selector.select(timeout)
    for key, _ in ready:
        if chunk := os.read(key.fd, CHUNK_BYTES):
            key.data(chunk)
        else:
            selector.unregister(key.fileobj)
    return bool(ready)


def _awake_seconds() -> Iterator[float]:
    total, before = 0.0, time.monotonic()
    while True:
        yield total
        now = time.monotonic()
        total, before = total + min(now - before, MAX_TICK_SECONDS), now

"""Runs one child process to its end, and leaves nothing of it behind."""

import os
import secrets
import selectors
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import SimpleQueue
from typing import BinaryIO

from bandit_py.core.events.faults import FaultError
from bandit_py.system.process import reaper

TICK_SECONDS = 0.1
# A longer gap between two ticks means that the machine slept, which counts toward no limit.
MAX_TICK_SECONDS = 1.0
# A quick run need not search the processes that were there before it. Later, pids are reused.
PID_REUSE_SECONDS = 2.0
CHUNK_BYTES = 1 << 16
MAX_DRAIN_CHUNKS = 64

OutputCallback = Callable[[bytes], None]


@dataclass(frozen=True)
class CancelToken:
    """How a step holds its processes: all carry the token, and all end when `stop` is set."""

    token: str
    stop: threading.Event = field(default_factory=threading.Event)


def new_token() -> str:
    return secrets.token_hex(6)


def new_cancel_token() -> CancelToken:
    return CancelToken(new_token())


@dataclass(frozen=True)
class Command:
    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdin: Path | None = None
    own_terminal: bool = False  # It will run on a terminal that nothing else reads.


class StdinFeed:
    """A child's stdin, for a conversation. Writing never waits, whether or not the child reads."""

    def __init__(self) -> None:
        self._chunks: SimpleQueue[bytes | None] = SimpleQueue()

    def write(self, chunk: bytes) -> None:
        self._chunks.put(chunk)

    def close(self) -> None:
        self._chunks.put(None)

    def open(self) -> BinaryIO:
        """The child's end."""
        readable, writable = os.pipe()
        threading.Thread(target=self._pour, args=(writable,), daemon=True).start()
        return os.fdopen(readable, "rb")

    def _pour(self, writable: int) -> None:
        with suppress(BrokenPipeError), os.fdopen(writable, "wb") as pipe:
            while (chunk := self._chunks.get()) is not None:
                pipe.write(chunk)
                pipe.flush()


def run(
    command: Command,
    cancel_token: CancelToken,
    stdout: OutputCallback,
    stderr: OutputCallback | None,
    is_over: Callable[[float], bool],
    feed: StdinFeed | None = None,
) -> int | None:
    """Return the exit status, or None if `is_over(seconds awake)` ended the process.

    Without a `stderr` reader both streams go to `stdout`. The run ends when the process exits,
    even if a child of it holds the pipes. Raises OSError if the program cannot start, and
    FaultError when the leash is pulled. A `feed` takes the place of the command's `stdin`.
    """
    older, began = reaper.running_pids(), time.monotonic()
    with ExitStack() as stack:
        if feed:
            stack.callback(feed.close)
        selector, process = stack.enter_context(selectors.DefaultSelector()), None
        try:
            process = stack.enter_context(
                _spawn(command, cancel_token, feed, merged=stderr is None)
            )
            for pipe, reader in ((process.stdout, stdout), (process.stderr, stderr)):
                if pipe:
                    selector.register(pipe, selectors.EVENT_READ, reader)
            stack.callback(os.close, exited := _exit_signal(process))
            selector.register(exited, selectors.EVENT_READ)
            for seconds in _awake_seconds():
                _read_ready(selector, TICK_SECONDS)
                status = process.returncode
                if status is not None or cancel_token.stop.is_set() or is_over(seconds):
                    break
        finally:
            if time.monotonic() - began > PID_REUSE_SECONDS:
                older = frozenset()
            if process:
                reaper.end_tree(process.pid, cancel_token.token, spare=older)
            else:  # Ctrl+C can come once the child is there, and before its pid is known.
                reaper.reap(cancel_token.token, spare=older)
        for _ in range(MAX_DRAIN_CHUNKS):
            if not _read_ready(selector, 0):
                break
    if status is None and cancel_token.stop.is_set():
        raise FaultError("stopped", "the step was stopped")
    return status


def _spawn(
    command: Command, cancel_token: CancelToken, feed: StdinFeed | None, merged: bool
) -> subprocess.Popen[bytes]:
    with feed.open() if feed else (command.stdin or Path(os.devnull)).open("rb") as stdin:
        return subprocess.Popen(
            command.argv,
            cwd=command.cwd,
            # Some programs work in $PWD, wherever they were started.
            env={**command.env, "PWD": str(command.cwd), **reaper.mark(cancel_token.token)},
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

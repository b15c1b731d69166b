"""Runs one child process to its end, and leaves nothing of it behind."""

import logging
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
from bandit_py.system.workspace.pool import cache_folder

TICK_SECONDS = 0.1
# A longer gap between two ticks means that the machine slept, which counts toward no limit.
MAX_TICK_SECONDS = 1.0
# A quick run need not search the processes that were there before it. Later, pids are reused.
PID_REUSE_SECONDS = 2.0
CHUNK_BYTES = 1 << 16
MAX_DRAIN_CHUNKS = 64

OutputCallback = Callable[[bytes], None]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class CancelToken:
    """Identifies the child processes of one step, and ends them all when `stop` is set."""

    id: str  # Each process carries this in its environment.
    stop: threading.Event = field(default_factory=threading.Event)


def new_token() -> str:
    """Return a random id with which to mark the processes of one step."""
    return secrets.token_hex(6)


def new_cancel_token() -> CancelToken:
    """Return a cancel token that has a new random id and is not cancelled."""
    return CancelToken(new_token())


@dataclass(frozen=True)
class Command:
    """A program to run, with its arguments, folder, environment and input file."""

    argv: Sequence[str]
    cwd: Path
    env: Mapping[str, str]
    stdin: Path | None = None
    own_terminal: bool = False  # It will run on a terminal that nothing else reads.


class StdinFeed:
    """A child's stdin that can be written while it runs. Writing never blocks."""

    def __init__(self) -> None:
        self._chunks: SimpleQueue[bytes | None] = SimpleQueue()

    def write(self, chunk: bytes) -> None:
        """Queue bytes to be sent to the child."""
        self._chunks.put(chunk)

    def close(self) -> None:
        """End the child's input once everything queued has been sent."""
        self._chunks.put(None)

    def open(self) -> BinaryIO:
        """Start sending the queued input, and return the end of the pipe that the child reads."""
        readable, writable = os.pipe()
        threading.Thread(target=self._send, args=(writable,), daemon=True).start()
        return os.fdopen(readable, "rb")

    def _send(self, writable: int) -> None:
        """Copy queued chunks into the pipe until the feed or the child closes it."""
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
    """Run a command, pass its output to the callbacks, and return its exit status.

    `is_over` is asked at each tick with the seconds that have passed, less any that the machine
    slept. When it says yes, the process is ended and the result is None.

    Without a `stderr` callback both streams go to `stdout`. The run ends when the process exits,
    even if a child of it holds the pipes. Raises OSError if the program cannot start, and
    FaultError if the run is cancelled. A `feed` takes the place of the command's `stdin`.
    """
    older_pids = reaper.running_pids()
    began = time.monotonic()
    # The arguments are never logged, since they may hold a prompt or a hidden check.
    logger.debug("Starting %s in %s", command.argv[0], command.cwd)
    with ExitStack() as stack:
        if feed:
            stack.callback(feed.close)
        selector = stack.enter_context(selectors.DefaultSelector())
        process = None
        try:
            process = stack.enter_context(
                _spawn(command, cancel_token, feed, merged=stderr is None)
            )
            for pipe, callback in ((process.stdout, stdout), (process.stderr, stderr)):
                if pipe:
                    selector.register(pipe, selectors.EVENT_READ, callback)
            exited = _exit_descriptor(process)
            stack.callback(os.close, exited)
            selector.register(exited, selectors.EVENT_READ)
            for seconds in _awake_seconds():
                _read_ready(selector, TICK_SECONDS)
                status = process.returncode
                if status is not None or cancel_token.stop.is_set() or is_over(seconds):
                    break
        finally:
            if time.monotonic() - began > PID_REUSE_SECONDS:
                older_pids = frozenset()
            if process:
                reaper.end_tree(process.pid, cancel_token.id, older_pids, _workspace_of(command))
            else:  # Ctrl+C can come once the child is there, and before its pid is known.
                reaper.reap(cancel_token.id, spare=older_pids)
        for _ in range(MAX_DRAIN_CHUNKS):
            if not _read_ready(selector, 0):
                break
    ending = "was ended" if status is None else f"exited {status}"
    elapsed = time.monotonic() - began
    logger.debug("%s in %s %s after %.3f s", command.argv[0], command.cwd, ending, elapsed)
    if status is None and cancel_token.stop.is_set():
        raise FaultError("stopped", "the step was stopped")
    return status


def _workspace_of(command: Command) -> Path | None:
    """Return the command's folder if it is the factory's own, and None if it is the user's."""
    folder = Path(os.path.realpath(command.cwd))
    return folder if folder.is_relative_to(cache_folder()) else None


def _spawn(
    command: Command, cancel_token: CancelToken, feed: StdinFeed | None, merged: bool
) -> subprocess.Popen[bytes]:
    """Start the command, marked, in a new session. If `merged`, its stderr goes to its stdout."""
    stdin_path = command.stdin or Path(os.devnull)
    with feed.open() if feed else stdin_path.open("rb") as stdin:
        return subprocess.Popen(
            command.argv,
            cwd=command.cwd,
            # Some programs work in $PWD, wherever they were started.
            env={**command.env, "PWD": str(command.cwd), **reaper.mark(cancel_token.id)},
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merged else subprocess.PIPE,
            start_new_session=True,
        )


def _exit_descriptor(process: subprocess.Popen[bytes]) -> int:
    """Return a file descriptor that becomes readable the moment the process exits."""
    readable, writable = os.pipe()

    def wait() -> None:
        process.wait()
        os.close(writable)

    threading.Thread(target=wait, daemon=True).start()
    return readable


def _read_ready(selector: selectors.BaseSelector, timeout: float) -> bool:
    """Pass a chunk from each readable pipe to its callback, and tell whether any was ready."""
    ready = selector.select(timeout)
    for key, _ in ready:
        if chunk := os.read(key.fd, CHUNK_BYTES):
            key.data(chunk)
        else:
            selector.unregister(key.fileobj)
    return bool(ready)


def _awake_seconds() -> Iterator[float]:
    """Yield, without end, the seconds since the start, less any that the machine slept."""
    total = 0.0
    before = time.monotonic()
    while True:
        yield total
        now = time.monotonic()
        total += min(now - before, MAX_TICK_SECONDS)
        before = now

"""Runs the config's `hooks`: each command follows the log by itself, so none holds up another."""

import fnmatch
import itertools
import json
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from bandit_py.core.errors import FactoryError
from bandit_py.core.events import Event
from bandit_py.core.secrets import Secrets
from bandit_py.core.state import State
from bandit_py.core.text import one_line
from bandit_py.store.files import read_file, write_file
from bandit_py.store.log import Log, LogPosition
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.pruning import hook_position_file
from bandit_py.system.git.repository import env_without_repository

OUTPUT_FILE = "hooks.log"
MAX_OUTPUT_BYTES = 10_000_000
SHUTDOWN_SECONDS = 5


class EventHooks:
    """One thread for each command in the config's `hooks`."""

    def __init__(
        self, project: ProjectPaths, secrets: Secrets, warn: Callable[[str], None]
    ) -> None:
        self._secrets = secrets
        self._project = project
        self._warn = warn
        self._threads: dict[str, _HookThread] = {}

    def notify(self, state: State) -> None:
        """Let every hook's thread read the log up to `state`, starting threads for new commands."""
        commands = {command for each in state.settings.hooks.values() for command in each}
        for command in commands | self._threads.keys():
            if command not in self._threads:
                self._threads[command] = _HookThread(
                    self._project, self._secrets, command, self._warn
                )
                self._threads[command].start()
            self._threads[command].notify(state)

    def close(self) -> None:
        """Give the hooks a few seconds to catch up, as the daemon ends.

        A hook that is still running is left to finish. Later events wait for the next daemon.
        """
        deadline = time.monotonic() + SHUTDOWN_SECONDS
        for thread in self._threads.values():
            thread.is_closing = True
            thread.wakeup.set()
        for thread in self._threads.values():
            thread.join(max(deadline - time.monotonic(), 0))
            thread.is_abandoned = True


class _HookThread(threading.Thread):
    """Follows the log, and runs one hook command for each event that it subscribes to."""

    def __init__(
        self, project: ProjectPaths, secrets: Secrets, command: str, warn: Callable[[str], None]
    ) -> None:
        super().__init__(daemon=True)
        self._secrets = secrets
        self.wakeup = threading.Event()
        self.is_closing = False
        self.is_abandoned = False
        self._project = project
        self._command = command
        self._warn = warn
        self._position_file = hook_position_file(project, command)
        self._log = Log(project.events)
        # The seq after which each event pattern counts, the last seq to read, and the time limit.
        # They are one value, since another thread replaces them.
        self._pending: tuple[dict[str, int], int, float] = ({}, 0, 0)

    def notify(self, state: State) -> None:
        """Wake the thread, with its subscriptions and the log's end as they are in `state`."""
        settings = state.settings
        command = self._command
        kinds = [kind for kind, commands in settings.hooks.items() if command in commands]
        since = {kind: state.hooks_since.get(f"{kind} {command}", state.seq) for kind in kinds}
        self._pending = since, state.seq, settings.event_hook_seconds
        self.wakeup.set()

    def run(self) -> None:
        """Catch up with the log at each wake-up, until the daemon ends."""
        try:
            self.wakeup.wait()
            self._restore_position()
            while True:
                self.wakeup.clear()
                is_last = self.is_closing
                self._catch_up()
                if is_last:
                    return
                self.wakeup.wait()
        except (FactoryError, OSError) as error:
            self._warn(f"The hook `{one_line(self._command, 60)}` is off until a restart: {error}")

    def _restore_position(self) -> None:
        """Go on from the position that an earlier daemon saved, if it fits this log."""
        with suppress(ValueError, TypeError):
            position = LogPosition(**json.loads(read_file(self._position_file) or b""))
            if self._log.continues_to(LogPosition(), position):
                self._log.position = position

    def _catch_up(self) -> None:
        """Run the command for each unread event that matches one of its patterns."""
        since, until, seconds = self._pending
        unread = max(0, until - self._log.position.seq)
        for event, line in itertools.islice(self._log.read_tail(), unread):
            if self.is_abandoned:
                return
            kinds = (kind for kind, seq in since.items() if event.seq > seq)
            if any(fnmatch.fnmatchcase(event.type, kind) for kind in kinds):
                # Before it runs: a deploy is better missed by a crash than made twice.
                write_file(self._position_file, json.dumps(asdict(self._log.position)).encode())
                self._call(event, line, seconds)

    def _call(self, event: Event, line: bytes, seconds: float) -> None:
        """Run the command with the event's JSON line as its input, and warn if it fails."""
        path = self._project.home / OUTPUT_FILE
        is_full = path.exists() and path.stat().st_size > MAX_OUTPUT_BYTES
        event_env = {"FACTORY_EVENT": event.type, "FACTORY_CARD": str(getattr(event, "card", ""))}
        with tempfile.TemporaryFile() as stdin, path.open("wb" if is_full else "ab") as output:
            stdin.write(line + b"\n")
            stdin.seek(0)
            hook = subprocess.Popen(
                ["sh", "-c", self._secrets.restore(self._command)],
                cwd=self._project.root,
                env=env_without_repository() | event_env,
                stdin=stdin,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            status = hook.wait(seconds)
            problem = f"exited {status}" if status else None
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(hook.pid, signal.SIGKILL)
            hook.wait()
            problem = f"was killed after {seconds:g} s (event_hook_seconds)"
        if problem:
            name = one_line(self._command, 60)
            self._warn(f"The hook `{name}` {problem} on {event.type}. See {path}.")

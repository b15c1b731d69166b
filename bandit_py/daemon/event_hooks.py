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
from bandit_py.store.log import Log, Position
from bandit_py.store.paths import ProjectPaths
from bandit_py.store.pruning import hook_position_file
from bandit_py.system.git.repository import outside_git

OUTPUT_FILE = "hooks.log"
MAX_OUTPUT_BYTES = 10_000_000
PARTING_SECONDS = 5


class EventHooks:
    def __init__(
        self, project: ProjectPaths, secrets: Secrets, warn: Callable[[str], None]
    ) -> None:
        self._secrets = secrets
        self._project, self._warn = project, warn
        self._listeners: dict[str, _Listener] = {}

    def tell(self, state: State) -> None:
        commands = {command for each in state.settings.hooks.values() for command in each}
        for command in commands | self._listeners.keys():
            if command not in self._listeners:
                self._listeners[command] = _Listener(
                    self._project, self._secrets, command, self._warn
                )
                self._listeners[command].start()
            self._listeners[command].tell(state)

    def part(self) -> None:
        """A hook that is still running is left to finish. Later events wait for the next daemon."""
        deadline = time.monotonic() + PARTING_SECONDS
        for listener in self._listeners.values():
            listener.is_parting = True
            listener.news.set()
        for listener in self._listeners.values():
            listener.join(max(deadline - time.monotonic(), 0))
            listener.is_dismissed = True


class _Listener(threading.Thread):
    def __init__(
        self, project: ProjectPaths, secrets: Secrets, command: str, warn: Callable[[str], None]
    ) -> None:
        super().__init__(daemon=True)
        self._secrets = secrets
        self.news, self.is_parting, self.is_dismissed = threading.Event(), False, False
        self._project, self._command, self._warn = project, command, warn
        self._place = hook_position_file(project, command)
        self._log = Log(project.events)
        self._orders: tuple[dict[str, int], int, float] = ({}, 0, 0)

    def tell(self, state: State) -> None:
        settings, command = state.settings, self._command
        kinds = [kind for kind, commands in settings.hooks.items() if command in commands]
        since = {kind: state.hooks_since.get(f"{kind} {command}", state.seq) for kind in kinds}
        self._orders = since, state.seq, settings.event_hook_seconds
        self.news.set()

    def run(self) -> None:
        try:
            self.news.wait()
            self._find_place()
            while True:
                self.news.clear()
                is_last = self.is_parting
                self._catch_up()
                if is_last:
                    return
                self.news.wait()
        except (FactoryError, OSError) as error:
            self._warn(f"The hook `{one_line(self._command, 60)}` is off until a restart: {error}")

    def _find_place(self) -> None:
        with suppress(ValueError, TypeError):
            place = Position(**json.loads(read_file(self._place) or b""))
            if self._log.leads(Position(), place):
                self._log.position = place

    def _catch_up(self) -> None:
        since, until, seconds = self._orders
        unread = max(0, until - self._log.position.seq)
        for event, line in itertools.islice(self._log.read_tail(), unread):
            if self.is_dismissed:
                return
            kinds = (kind for kind, seq in since.items() if event.seq > seq)
            if any(fnmatch.fnmatchcase(event.type, kind) for kind in kinds):
                # Before it runs: a deploy is better missed by a crash than made twice.
                write_file(self._place, json.dumps(asdict(self._log.position)).encode())
                self._call(event, line, seconds)

    def _call(self, event: Event, line: bytes, seconds: float) -> None:
        path = self._project.home / OUTPUT_FILE
        is_full = path.exists() and path.stat().st_size > MAX_OUTPUT_BYTES
        about = {"FACTORY_EVENT": event.type, "FACTORY_CARD": str(getattr(event, "card", ""))}
        with tempfile.TemporaryFile() as stdin, path.open("wb" if is_full else "ab") as output:
            stdin.write(line + b"\n")
            stdin.seek(0)
            hook = subprocess.Popen(
                ["sh", "-c", self._secrets.restore(self._command)],
                cwd=self._project.root,
                env=outside_git() | about,
                stdin=stdin,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        try:
            problem = hook.wait(seconds) and f"exited {hook.returncode}"
        except subprocess.TimeoutExpired:
            with suppress(ProcessLookupError):
                os.killpg(hook.pid, signal.SIGKILL)
            hook.wait()
            problem = f"was killed after {seconds:g} s (event_hook_seconds)"
        if problem:
            name = one_line(self._command, 60)
            self._warn(f"The hook `{name}` {problem} on {event.type}. See {path}.")

"""Follows Codex's interface by its session file. Its `notify` hook is silent on a failure."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import orjson

from bandit_py.harness.panes.file_follower import FileFollower
from bandit_py.harness.panes.turn_monitor import TurnMonitor
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.codex import CodexStream, read_tokens
from bandit_py.harness.streams.json_lines import Event

CALLS = ("function_call", "custom_tool_call")


class CodexMonitor(TurnMonitor, CodexStream):
    """Follows a turn of Codex in a pane."""

    _is_found = False

    def prepare(self, env: Mapping[str, str]) -> None:
        """Note which session files exist already, so that this turn's can be recognized."""
        home = env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex")
        self._sessions = Path(home, "sessions")
        self._first_day = time.strftime("%Y/%m/%d")
        self._other_sessions = self._recent_sessions()

    def poll(self) -> bool:
        """Read what the turn's session file has added, and tell whether there was any."""
        if not self._is_found:
            self._find_session()
        return super().poll()

    def _recent_sessions(self) -> set[Path]:
        """Return Codex's session files of today, and of the day on which the turn began."""
        days = {self._first_day, time.strftime("%Y/%m/%d")}
        return {path for day in days for path in (self._sessions / day).glob("*.jsonl")}

    def _find_session(self) -> None:
        """Start to follow this turn's session file, if it has appeared.

        A workspace has one turn at a time, so the new session in that folder is this one.
        """
        for path in sorted(self._recent_sessions() - self._other_sessions):
            with suppress(ValueError):  # Its first line is not whole yet.
                match orjson.loads(FileFollower(path).read_new().partition(b"\n")[0]):
                    case {"payload": {"cwd": str(cwd), "source": "cli"}} if (
                        Path(cwd).resolve() == self._request.workspace.resolve()
                    ):
                        self._file = FileFollower(path)
                        self._is_found = True
                        return
                self._other_sessions.add(path)

    def _read_event(self, event: Event) -> None:
        """Update the turn from one line of the session file."""
        payload = event.get("payload", {})
        match payload:
            case {"model": str(model)} if event.get("type") == "turn_context":
                self.model = model
            case {"type": "task_started"}:
                self._note_progress()
            case {"type": str(kind), "call_id": str(call), "name": str(name)} as item if (
                kind in CALLS
            ):
                self.open_tools.add(call)
                self._report_tool_call(name, _arguments(item))
            case {"call_id": str(call), "output": _}:
                self.open_tools.discard(call)
            case {"type": "item_completed", "item": {"type": "CommandExecution"} as item}:
                self._note_sandbox_failure(item | {"type": "command_execution"})
            case {"type": "token_count", "info": {"total_token_usage": dict(usage)}}:
                self._report_usage(read_tokens(usage))
            case {"type": "task_complete", "error": {"message": str(message)}}:
                self._finish(classify_error(message))
            case {"type": "task_complete"} as end:
                self._report_message(str(end.get("last_agent_message") or ""))
                self._finish(None if self._has_run_command else self._sandbox_fault)


def _arguments(item: Event) -> object:
    """Return a tool call's arguments, with a shell command under the key `command`."""
    with suppress(ValueError):
        match orjson.loads(str(item.get("arguments"))):
            case {"cmd": command}:
                return {"command": command}
            case arguments:
                return arguments
    return {"command": item.get("input")}

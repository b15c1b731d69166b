"""Follows Codex's interface by its session file. Its `notify` hook is silent on a failure."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import orjson

from bandit_py.harness.panes.file_follower import Follower
from bandit_py.harness.panes.turn_monitor import TurnMonitor
from bandit_py.harness.provider_errors import classify
from bandit_py.harness.streams.codex import CodexStream, read_tokens
from bandit_py.harness.streams.json_lines import Event

CALLS = ("function_call", "custom_tool_call")


class CodexMonitor(TurnMonitor, CodexStream):
    _is_found = False

    def prepare(self, env: Mapping[str, str]) -> None:
        home = env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex")
        self._sessions, self._first_day = Path(home, "sessions"), time.strftime("%Y/%m/%d")
        self._others = self._recent()

    def poll(self) -> bool:
        if not self._is_found:
            self._find()
        return super().poll()

    def _recent(self) -> set[Path]:
        days = {self._first_day, time.strftime("%Y/%m/%d")}
        return {path for day in days for path in (self._sessions / day).glob("*.jsonl")}

    def _find(self) -> None:
        """A workspace has one turn at a time, so the new session in that folder is this one."""
        for path in sorted(self._recent() - self._others):
            with suppress(ValueError):  # Its first line is not whole yet.
                match orjson.loads(Follower(path).more().partition(b"\n")[0]):
                    case {"payload": {"cwd": str(cwd), "source": "cli"}} if (
                        Path(cwd).resolve() == self._request.workspace.resolve()
                    ):
                        self._file, self._is_found = Follower(path), True
                        return
                self._others.add(path)

    def _read_event(self, event: Event) -> None:
        payload = event.get("payload", {})
        match payload:
            case {"model": str(model)} if event.get("type") == "turn_context":
                self.model = model
            case {"type": "task_started"}:
                self._progress()
            case {"type": str(kind), "call_id": str(call), "name": str(name)} as item if (
                kind in CALLS
            ):
                self.open_tools.add(call)
                self._call(name, _arguments(item))
            case {"call_id": str(call), "output": _}:
                self.open_tools.discard(call)
            case {"type": "item_completed", "item": {"type": "CommandExecution"} as item}:
                self._note_sandbox(item | {"type": "command_execution"})
            case {"type": "token_count", "info": {"total_token_usage": dict(usage)}}:
                self._spend(read_tokens(usage))
            case {"type": "task_complete", "error": {"message": str(message)}}:
                self._finish(classify(message))
            case {"type": "task_complete"} as end:
                self._say(str(end.get("last_agent_message") or ""))
                self._finish(None if self._has_run_command else self._sandbox_fault)


def _arguments(item: Event) -> object:
    with suppress(ValueError):
        match orjson.loads(str(item.get("arguments"))):
            case {"cmd": command}:
                return {"command": command}
            case arguments:
                return arguments
    return {"command": item.get("input")}

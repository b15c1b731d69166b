"""Follows Claude Code's interface by its hooks, and by the transcript that they point to."""

from collections.abc import Mapping
from pathlib import Path

import orjson

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.core.usage import Usage
from bandit_py.harness.panes.file_follower import Follower
from bandit_py.harness.panes.turn_monitor import TurnMonitor
from bandit_py.harness.protocol import Sink, TurnRequest
from bandit_py.harness.provider_errors import classify
from bandit_py.harness.streams.claude import read_tokens
from bandit_py.harness.streams.json_lines import Event, Lines

STATUSES = {"authentication_failed": 401, "billing_error": 402, "rate_limit": 429}
REPORT = '{ cat; echo; } >>"$FACTORY_REPORT"'
# As with `claude -p`, what the flags do not allow is refused: nobody may be there to ask.
DENIAL = {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny"}}
HOOKS = dict.fromkeys(("UserPromptSubmit", "Stop", "StopFailure"), REPORT) | {
    "PermissionRequest": f"echo '{orjson.dumps({'hookSpecificOutput': DENIAL}).decode()}'"
}


class ClaudeMonitor(TurnMonitor):
    def __init__(self, sink: Sink, mark: Redact, request: TurnRequest) -> None:
        super().__init__(sink, mark, request)
        self._transcript: Path | None = None
        self._transcripts: dict[Path, tuple[Follower, Lines]] = {}
        self._spent: dict[str, Usage] = {}  # By message: each block of one repeats its usage.

    def prepare(self, env: Mapping[str, str]) -> None:
        hooks = {on: [{"hooks": [{"type": "command", "command": do}]}] for on, do in HOOKS.items()}
        settings: dict[str, object] = {"hooks": hooks, "disableAllHooks": False}
        if env.get("ANTHROPIC_API_KEY"):
            # Unlike `claude -p`, the interface ignores that key until a person approves it.
            settings["apiKeyHelper"] = "printenv ANTHROPIC_API_KEY"
        (self._request.scratch / "claude.json").write_bytes(orjson.dumps(settings))

    def poll(self) -> bool:
        return super().poll() | self._read_transcripts()

    def _read_transcripts(self) -> bool:
        if self._transcript is None:
            return False
        subagents = self._transcript.parent.glob(f"{self._transcript.stem}/subagents/*.jsonl")
        has_news = False
        for path in (self._transcript, *subagents):
            fresh = Follower(path), Lines(self._read_line)
            file, lines = self._transcripts.setdefault(path, fresh)
            if chunk := file.more():
                lines.write(chunk)
                has_news = True
        return has_news

    def _read_event(self, event: Event) -> None:
        match event:
            case {"hook_event_name": str(hook), "transcript_path": str(path)}:
                if path.endswith(".jsonl") and "\0" not in path and "*" not in path:
                    self._transcript = Path(path)
                self._read_transcripts()
                self._read_hook(hook, event)
            case {"isApiErrorMessage": True}:
                pass  # StopFailure repeats it.
            case {"type": "assistant" | "user", "message": {"content": list(blocks)} as message}:
                self._read_usage(message, event.get("isSidechain") is True)
                is_own = event["type"] == "assistant" and not event.get("isSidechain")
                for block in blocks:
                    self._read_block(block, is_own)

    def _read_hook(self, hook: str, event: Event) -> None:
        text = str(event.get("last_assistant_message") or "")
        if hook == "UserPromptSubmit":
            self._progress()
        elif hook == "Stop":
            self._say(text)
            self._finish()
        elif hook == "StopFailure":
            self._finish(_failure(str(event.get("error")), text))

    def _read_usage(self, message: Event, is_subagent: bool) -> None:
        match message:
            case {"id": str(key), "model": str(model), "usage": dict(usage)}:
                self.model = self.model if is_subagent else model
                self._spent[key] = read_tokens(usage)
                self._spend(sum(self._spent.values(), Usage()))

    def _read_block(self, block: object, is_own: bool) -> None:
        match block:
            # The transcript lags behind the hook that gave the last word.
            case {"type": "text", "text": str(text)} if is_own and not self.is_finished:
                self._say(text)
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": arguments}:
                self.open_tools.add(call)
                self._call(name, arguments)
            case {"type": "tool_result", "tool_use_id": str(call)}:
                self.open_tools.discard(call)


def _failure(error: str, text: str) -> Fault:
    return classify(f"{text} ({error})", STATUSES.get(error))

"""Follows Claude Code's interface by its hooks, and by the transcript that they point to."""

from collections.abc import Mapping
from pathlib import Path

import orjson

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.core.usage import Usage
from bandit_py.harness.panes.file_follower import FileFollower
from bandit_py.harness.panes.turn_monitor import TurnMonitor
from bandit_py.harness.protocol import Sink, TurnRequest
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.claude import read_tokens
from bandit_py.harness.streams.json_lines import Event, LineSplitter

STATUSES = {"authentication_failed": 401, "billing_error": 402, "rate_limit": 429}
REPORT_COMMAND = '{ cat; echo; } >>"$FACTORY_REPORT"'
# As with `claude -p`, what the flags do not allow is refused: nobody may be there to ask.
DENIAL = {"hookEventName": "PermissionRequest", "decision": {"behavior": "deny"}}
HOOKS = dict.fromkeys(("UserPromptSubmit", "Stop", "StopFailure"), REPORT_COMMAND) | {
    "PermissionRequest": f"echo '{orjson.dumps({'hookSpecificOutput': DENIAL}).decode()}'"
}


class ClaudeMonitor(TurnMonitor):
    """Follows a turn of Claude Code in a pane."""

    def __init__(self, sink: Sink, mark: Redact, request: TurnRequest) -> None:
        super().__init__(sink, mark, request)
        self._transcript: Path | None = None
        self._transcripts: dict[Path, tuple[FileFollower, LineSplitter]] = {}
        self._usage_by_message: dict[str, Usage] = {}  # Each block of a message repeats its usage.

    def prepare(self, env: Mapping[str, str]) -> None:
        """Write the settings file that installs the hooks, for an agent that starts with `env`."""
        hooks = {
            event: [{"hooks": [{"type": "command", "command": command}]}]
            for event, command in HOOKS.items()
        }
        settings: dict[str, object] = {"hooks": hooks, "disableAllHooks": False}
        if env.get("ANTHROPIC_API_KEY"):
            # Unlike `claude -p`, the interface ignores that key until a person approves it.
            settings["apiKeyHelper"] = "printenv ANTHROPIC_API_KEY"
        (self._request.scratch / "claude.json").write_bytes(orjson.dumps(settings))

    def poll(self) -> bool:
        """Read what the hooks and the transcripts have added, and tell whether there was any."""
        has_hook_events = super().poll()
        has_transcript_events = self._read_transcripts()
        return has_hook_events or has_transcript_events

    def _read_transcripts(self) -> bool:
        """Read the agent's and its subagents' transcripts, and tell whether any has grown."""
        if self._transcript is None:
            return False
        subagents = self._transcript.parent.glob(f"{self._transcript.stem}/subagents/*.jsonl")
        has_grown = False
        for path in (self._transcript, *subagents):
            if path not in self._transcripts:
                self._transcripts[path] = (FileFollower(path), LineSplitter(self._read_line))
            file, lines = self._transcripts[path]
            if chunk := file.read_new():
                lines.write(chunk)
                has_grown = True
        return has_grown

    def _read_event(self, event: Event) -> None:
        """Update the turn from one hook event or one line of a transcript."""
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
        """Start, finish or fail the turn, according to which hook fired."""
        text = str(event.get("last_assistant_message") or "")
        if hook == "UserPromptSubmit":
            self._note_progress()
        elif hook == "Stop":
            self._report_message(text)
            self._finish()
        elif hook == "StopFailure":
            self._finish(_failure(str(event.get("error")), text))

    def _read_usage(self, message: Event, is_subagent: bool) -> None:
        """Record a message's tokens, and its model unless it is a subagent's."""
        match message:
            case {"id": str(key), "model": str(model), "usage": dict(usage)}:
                if not is_subagent:
                    self.model = model
                self._usage_by_message[key] = read_tokens(usage)
                self._report_usage(sum(self._usage_by_message.values(), Usage()))

    def _read_block(self, block: object, is_own: bool) -> None:
        """Report a content block's text or tool call, or close the call that it answers.

        `is_own` means that the main agent wrote it.
        """
        match block:
            # The transcript lags behind the hook that gave the final reply.
            case {"type": "text", "text": str(text)} if is_own and not self.is_finished:
                self._report_message(text)
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": arguments}:
                self.open_tools.add(call)
                self._report_tool_call(name, arguments)
            case {"type": "tool_result", "tool_use_id": str(call)}:
                self.open_tools.discard(call)


def _failure(error: str, text: str) -> Fault:
    """Return the fault for a StopFailure hook's error code and text."""
    return classify_error(f"{text} ({error})", STATUSES.get(error))

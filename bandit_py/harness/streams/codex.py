"""Reads `codex exec --json`."""

from bandit_py.core.events.faults import Fault
from bandit_py.core.usage import Usage
from bandit_py.harness.provider_errors import MAX_MESSAGE_LENGTH, classify_error
from bandit_py.harness.streams.json_lines import Event, EventStream, count

TOOLS = ("command_execution", "file_change", "mcp_tool_call", "web_search")
SANDBOX_ERRORS = ("bwrap: ", "sandbox-exec: ")


class CodexStream(EventStream):
    """Parses Codex's JSON events."""

    _has_run_command = False
    _sandbox_fault: Fault | None = None

    def _read_event(self, event: Event) -> None:
        """Update the turn from one of Codex's events."""
        match event:
            case {"type": "item.started" | "item.completed" as phase, "item": dict(item)}:
                self._read_item(item, is_done=phase == "item.completed")
            case {"type": "error", "message": str(message)}:
                # Warnings come this way too.
                fault = classify_error(message)
                if fault.kind != "crash":
                    self._note_error(fault)
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                self._finish(classify_error(message))
            case {"type": "turn.completed"}:
                self._report_usage(read_tokens(event.get("usage")))
                self._finish(None if self._has_run_command else self._sandbox_fault)

    def _read_item(self, item: Event, is_done: bool) -> None:
        """Report a message or tool call that Codex has started or completed."""
        match item:
            case {"type": "agent_message", "text": str(text)}:
                self._note_progress()
                self._report_message(text)
            case {"type": "reasoning"}:
                self._note_progress()
            case {"type": str(name), "id": str(call)} if name in TOOLS:
                self._note_progress()
                if call not in self.open_tools:
                    self._report_tool_call(name, _arguments(item))
                self.open_tools.add(call)
                if is_done:
                    self.open_tools.remove(call)
                    self._note_sandbox_failure(item)

    def _note_sandbox_failure(self, item: Event) -> None:
        """Record whether a finished command ran, or failed because Codex's sandbox cannot start.

        Where its sandbox cannot start, every command fails and Codex still reports success.
        """
        match item:
            case {"aggregated_output": str(output), "status": "failed"} if output.startswith(
                SANDBOX_ERRORS
            ):
                message = (
                    f"Codex's sandbox cannot start: {output[:MAX_MESSAGE_LENGTH].strip()} "
                    "Fix that, or use a profile with `--sandbox danger-full-access`."
                )
                self._sandbox_fault = Fault(kind="launch", message=message)
            case {"type": "command_execution"}:
                self._has_run_command = True


def _arguments(item: Event) -> object:
    """Return the part of a tool item that holds its arguments."""
    match item:
        case {"changes": [first, *_]}:
            return first
        case {"arguments": arguments}:
            return arguments
    return item


def read_tokens(usage: object) -> Usage:
    """Return the token counts of Codex's `usage` object, whose input includes cached tokens."""
    read = count(usage, "cached_input_tokens")
    written = count(usage, "cache_write_input_tokens")
    return Usage(
        input_tokens=max(0, count(usage, "input_tokens") - read - written),
        cache_read_tokens=read,
        cache_write_tokens=written,
        output_tokens=count(usage, "output_tokens"),
    )

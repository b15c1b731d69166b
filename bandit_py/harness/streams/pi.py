"""Reads `pi -p --mode json`."""

from bandit_py.core.usage import Usage
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.json_lines import Event, EventStream, amount, usage_of


class PiStream(EventStream):
    """Parses pi's JSON events."""

    def _read_event(self, event: Event) -> None:
        """Update the turn from one of pi's events."""
        match event:
            # Other events repeat the message and its usage.
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                self._read_message(message)
            case {"type": "message_update"}:
                self._note_progress()
            case {"type": "tool_execution_start", "toolCallId": str(call), "toolName": str(name)}:
                self.open_tools.add(call)
                self._report_tool_call(name, event.get("args"))
            case {"type": "tool_execution_end", "toolCallId": str(call)}:
                self.open_tools.discard(call)
            case {"type": "agent_settled"}:
                # It exits 0 after an API error too.
                self._finish(self.last_error)

    def _read_message(self, message: Event) -> None:
        """Record the model, the usage, and the text or error of a finished assistant message."""
        self.open_tools.clear()
        match message:
            case {"provider": str(provider), "model": str(model)}:
                self.model = f"{provider}/{model}"
        match message:
            case {"usage": dict(usage)}:
                self._report_usage(self.usage + _usage(usage))
        match message:
            case {"stopReason": "error" | "aborted" as reason}:
                self._note_error(classify_error(str(message.get("errorMessage") or reason)))
            case {"content": list(blocks)}:
                self._note_progress()
                self._report_message("\n".join(filter(None, map(_text, blocks))))


def _text(block: object) -> str:
    """Return a content block's text, or "" if it is not a text block."""
    match block:
        case {"type": "text", "text": str(text)}:
            return text
    return ""


def _usage(usage: Event) -> Usage:
    """Return the tokens and cost of pi's `usage` object."""
    cost = Usage(cost_usd=amount(usage.get("cost"), "total"))
    return usage_of(usage, "input", "cacheRead", "cacheWrite", "output") + cost

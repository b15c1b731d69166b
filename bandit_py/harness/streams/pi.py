"""Reads `pi -p --mode json`."""

from bandit_py.core.usage import Usage
from bandit_py.harness.provider_errors import classify
from bandit_py.harness.streams.json_lines import Event, EventStream, amount, usage_of


class PiStream(EventStream):
    def _read_event(self, event: Event) -> None:
        match event:
            # Other events repeat the message and its usage.
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                self._read_message(message)
            case {"type": "message_update"}:
                self._progress()
            case {"type": "tool_execution_start", "toolCallId": str(call), "toolName": str(name)}:
                self.open_tools.add(call)
                self._call(name, event.get("args"))
            case {"type": "tool_execution_end", "toolCallId": str(call)}:
                self.open_tools.discard(call)
            case {"type": "agent_settled"}:
                # It exits 0 after an API error too.
                self._finish(self.trouble)

    def _read_message(self, message: Event) -> None:
        self.open_tools.clear()
        match message:
            case {"provider": str(provider), "model": str(model)}:
                self.model = f"{provider}/{model}"
        match message:
            case {"usage": dict(usage)}:
                self._spend(self.usage + _usage(usage))
        match message:
            case {"stopReason": "error" | "aborted" as reason}:
                self._stumble(classify(str(message.get("errorMessage") or reason)))
            case {"content": list(blocks)}:
                self._progress()
                self._say("\n".join(filter(None, map(_text, blocks))))


def _text(block: object) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
    return ""


def _usage(usage: Event) -> Usage:
    cost = Usage(cost_usd=amount(usage.get("cost"), "total"))
    return usage_of(usage, "input", "cacheRead", "cacheWrite", "output") + cost

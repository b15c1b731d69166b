"""Reads `claude -p --output-format stream-json --include-partial-messages`."""

import time

from bandit_py.core.events.faults import Fault
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Typed
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.json_lines import Event, EventStream, amount, count, usage_of


class ClaudeStream(EventStream):
    """Parses Claude Code's JSON events."""

    _is_subscription = False
    _resets_at: float | None = None
    _output_counted = 0  # Of the message now arriving.

    def _read_event(self, event: Event) -> None:
        """Update the turn from one of Claude Code's events."""
        match event:
            case {"type": "system", "subtype": "init", "model": str(model)}:
                self.model = model
                self._is_subscription = event.get("apiKeySource") == "none"
            case {"type": "system", "subtype": "api_retry"}:
                self._note_error(_retry_fault(event))
            case {"type": "rate_limit_event", "rate_limit_info": {"status": "rejected"} as limit}:
                self._resets_at = amount(limit, "resetsAt")
            case {"type": "stream_event", "event": dict(part)}:
                self._read_part(part)
            case {"type": "assistant", "is_api_error_message": True}:
                pass  # The result repeats it.
            case {"type": "assistant" | "user" as role, "message": {"content": list(blocks)}}:
                for block in blocks:
                    self._read_block(block, role == "assistant", event.get("parent_tool_use_id"))
            case {"type": "result"}:
                self._read_result(event)

    def _read_part(self, part: Event) -> None:
        """Read the text and token counts of a message that is still arriving.

        The running count is here: the `output_tokens` of `assistant` events are stale.
        """
        match part:
            case {"type": "message_start", "message": {"usage": dict(usage)}}:
                self._note_progress()
                self.open_tools.clear()
                self._output_counted = count(usage, "output_tokens")
                self._report_usage(self.usage + read_tokens(usage))
            case {
                "type": "content_block_delta",
                "delta": {"type": "text_delta", "text": str(text)},
            }:
                self._sink(Typed(text))
            case {"type": "message_delta", "usage": dict(usage)}:
                more = max(0, count(usage, "output_tokens") - self._output_counted)
                self._output_counted += more
                self._report_usage(self.usage + Usage(output_tokens=more))

    def _read_block(self, block: object, is_assistant: bool, parent_call: object) -> None:
        """Report a content block's text or tool call, or close the call that it answers.

        A block with a `parent_call` is a subagent's, so its text is not the reply.
        """
        match block:
            case {"type": "text", "text": str(text)} if is_assistant and not parent_call:
                self._note_progress()
                self._report_message(text)
            case {"type": "tool_use", "id": str(call), "name": str(name), "input": arguments}:
                self._note_progress()
                self.open_tools.add(call)
                self._report_tool_call(name, arguments)
            case {"type": "tool_result", "tool_use_id": str(call)}:
                self.open_tools.discard(call)

    def _read_result(self, event: Event) -> None:
        """Finish the turn with the usage, and the reply or error, of the final `result` event."""
        self._report_usage(self._total(event))
        text = event.get("result")
        # An API error has `subtype: success`.
        if event.get("is_error") is True:
            message = str(text or event.get("errors") or event.get("subtype"))
            self._finish(classify_error(message, event.get("api_error_status"), self._resets_at))
        else:
            self._report_message(text if isinstance(text, str) else "")
            self._finish()

    def _total(self, event: Event) -> Usage:
        """Return the whole turn's tokens and cost from the `result` event."""
        # Unlike `usage`, `modelUsage` includes what subagents spent.
        by_model = event.get("modelUsage")
        models = list(by_model.values()) if isinstance(by_model, dict) else []
        total = (
            sum(map(_model_tokens, models), Usage()) if models else read_tokens(event.get("usage"))
        )
        # It makes up a price for a model that it does not know.
        is_priced = all(isinstance(m, dict) and m.get("costBasis") != "unknown" for m in models)
        cost = amount(event, "total_cost_usd") if is_priced else None
        if not total.tokens:
            total = self.usage
        return total.with_cost(cost, estimated=self._is_subscription and cost is not None)


def _retry_fault(event: Event) -> Fault:
    """Return the fault behind an `api_retry` event."""
    status = event.get("error_status")
    wait_ms = amount(event, "retry_delay_ms")
    cause = f"status {status}" if status else "no connection"
    resets_at = time.time() + wait_ms / 1000 if wait_ms else None
    return classify_error(f"The request failed: {event.get('error')} ({cause})", status, resets_at)


def read_tokens(usage: object) -> Usage:
    """Return the token counts of a `usage` object in Anthropic's format."""
    return usage_of(
        usage,
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
        "output_tokens",
    )


def _model_tokens(usage: object) -> Usage:
    """Return the token counts of one model's entry in `modelUsage`."""
    return usage_of(
        usage, "inputTokens", "cacheReadInputTokens", "cacheCreationInputTokens", "outputTokens"
    )

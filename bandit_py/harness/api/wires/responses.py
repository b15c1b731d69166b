"""Responses: https://platform.openai.com/docs/api-reference/responses-streaming"""

from collections.abc import Sequence

from bandit_py.harness.api.wires.openai import OpenAiWire
from bandit_py.harness.api.wires.wire import (
    BrokenStreamError,
    Entry,
    Json,
    ModelRequest,
    ModelResponse,
    ProviderError,
    ToolCall,
    ToolResult,
    openai_usage,
)


class ResponsesWire(OpenAiWire):
    """Talks to a model in OpenAI's Responses format."""

    _may_reason = True  # A model that does not reason refuses the request for its reasoning.

    async def ask(self, request: ModelRequest) -> ModelResponse:
        """Return the model's response, retrying once without reasoning if the model has none."""
        try:
            return await self._ask(request)
        except ProviderError as error:
            if not (self._may_reason and "encrypted content is not supp" in str(error).lower()):
                raise
        self._may_reason = False
        return await self._ask(request)

    async def _ask(self, request: ModelRequest) -> ModelResponse:
        """Send one request, and read its events until the response is complete."""
        body = {
            "instructions": request.system,
            "input": [item for entry in request.history for item in _items(entry)],
            "max_output_tokens": request.max_tokens,
            # The host keeps nothing, so its reasoning must travel with the conversation.
            "store": False,
        }
        if self._may_reason:
            body["include"] = ["reasoning.encrypted_content"]
        if request.tools:
            body["tools"] = [{"type": "function", "strict": False} | t for t in request.tools]
        items: list[Json] = []
        async for event in self.events("responses", body, request):
            match event.get("type"):
                case "response.output_text.delta":
                    request.on_text(event["delta"])
                case "response.output_item.done":
                    items.append(event["item"])
                case "response.failed":
                    raise ProviderError(event["response"].get("error") or "The response failed.")
                case "response.completed" | "response.incomplete" as ending:
                    return _response(event["response"], items, ending)
        raise BrokenStreamError("the stream stopped early")


def _items(entry: Entry) -> Sequence[Json]:
    """Return one entry of the history as input items."""
    match entry:
        case ModelResponse():
            return entry.echo
        case ToolResult():
            return [
                {"type": "function_call_output", "call_id": entry.call.id, "output": entry.text}
            ]
        case _:
            return [{"role": "user", "content": entry}]


def _response(response: Json, streamed: list[Json], ending: str) -> ModelResponse:
    """Build the response from the final event, or from the `streamed` items if it has none."""
    items = response.get("output") or streamed
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    text = "\n".join(part.get("text") or part.get("refusal") or "" for part in parts)
    calls = [
        ToolCall(item["call_id"], item["name"], item.get("arguments") or "")
        for item in items
        if item["type"] == "function_call"
    ]
    usage = openai_usage(response.get("usage") or {}, "input_tokens", "output_tokens")
    stop_reason = (response.get("incomplete_details") or {}).get("reason") or ending
    if any(part.get("refusal") for part in parts):
        stop_reason = "refusal"
    echo = list(items) if text or calls else []
    while echo and echo[-1]["type"] == "reasoning":  # If it led to nothing, it is refused as input.
        echo.pop()
    return ModelResponse(text, calls, usage, stop_reason, echo)

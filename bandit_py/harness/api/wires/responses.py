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


class Responses(OpenAiWire):
    _may_reason = True  # A model that does not reason refuses the request for its reasoning.

    async def ask(self, question: ModelRequest) -> ModelResponse:
        try:
            return await self._ask(question)
        except ProviderError as error:
            if not (self._may_reason and "encrypted content is not supp" in str(error).lower()):
                raise
        self._may_reason = False
        return await self._ask(question)

    async def _ask(self, question: ModelRequest) -> ModelResponse:
        body = {
            "instructions": question.system,
            "input": [item for entry in question.history for item in _items(entry)],
            "max_output_tokens": question.max_tokens,
            # The host keeps nothing, so its reasoning must travel with the conversation.
            "store": False,
        }
        if self._may_reason:
            body["include"] = ["reasoning.encrypted_content"]
        if question.tools:
            body["tools"] = [{"type": "function", "strict": False} | t for t in question.tools]
        items: list[Json] = []
        async for event in self.events("responses", body, question):
            match event.get("type"):
                case "response.output_text.delta":
                    question.on_text(event["delta"])
                case "response.output_item.done":
                    items.append(event["item"])
                case "response.failed":
                    raise ProviderError(event["response"].get("error") or "The response failed.")
                case "response.completed" | "response.incomplete" as ending:
                    is_cut = ending == "response.incomplete"
                    return _answer(event["response"], items, is_cut)
        raise BrokenStreamError("the stream stopped early")


def _items(entry: Entry) -> Sequence[Json]:
    match entry:
        case ModelResponse():
            return entry.echo
        case ToolResult():
            return [
                {"type": "function_call_output", "call_id": entry.call.id, "output": entry.text}
            ]
        case _:
            return [{"role": "user", "content": entry}]


def _answer(response: Json, streamed: list[Json], is_cut: bool) -> ModelResponse:
    items = response.get("output") or streamed
    parts = [part for item in items if item["type"] == "message" for part in item["content"]]
    text = "\n".join(part.get("text") or part.get("refusal") or "" for part in parts)
    calls = [
        ToolCall(item["call_id"], item["name"], item.get("arguments") or "")
        for item in items
        if item["type"] == "function_call"
    ]
    usage = openai_usage(response.get("usage") or {}, "input_tokens", "output_tokens")
    # Reasoning that led to nothing is refused as input.
    return ModelResponse(text, calls, usage, is_cut, items if text or calls else [])

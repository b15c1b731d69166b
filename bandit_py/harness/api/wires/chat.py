"""Chat Completions: https://platform.openai.com/docs/api-reference/chat-streaming"""

import json
import uuid

from bandit_py.core.usage import Usage
from bandit_py.harness.api.wires.openai import DONE, OpenAiWire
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

NEWER_LIMIT = "max_completion_tokens"


class Chat(OpenAiWire):
    # Ollama and DeepSeek ignore the newer name, and OpenAI's reasoning models refuse this one.
    _limit = "max_tokens"

    async def ask(self, question: ModelRequest) -> ModelResponse:
        try:
            return await self._ask(question)
        except ProviderError as error:
            if self._limit == NEWER_LIMIT or NEWER_LIMIT not in str(error):
                raise
        self._limit = NEWER_LIMIT
        return await self._ask(question)

    async def _ask(self, question: ModelRequest) -> ModelResponse:
        body = {
            "messages": [
                {"role": "system", "content": question.system},
                *map(_message, question.history),
            ],
            self._limit: question.max_tokens,
            "stream_options": {"include_usage": True},
        }
        if question.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in question.tools]
        text, usage, finish = "", Usage(), None
        reasoning: Json = {}
        calls: list[Json] = []
        async for event in self.events("chat/completions", body, question):
            if event is DONE:
                finish = finish or "stop"
                break
            if event.get("usage"):
                usage = openai_usage(event["usage"], "prompt_tokens", "completion_tokens")
            for choice in event.get("choices") or ():
                delta, finish = choice.get("delta") or {}, choice.get("finish_reason") or finish
                if piece := delta.get("content") or delta.get("refusal"):
                    text += piece
                    question.on_text(piece)
                _add_to_reasoning(reasoning, delta)
                for part in delta.get("tool_calls") or ():
                    _add_to_call(calls, part)
        if finish is None:
            raise BrokenStreamError("the stream stopped early")
        return _answer(text, reasoning, calls, usage, is_cut=finish == "length")


def _message(entry: Entry) -> Json:
    match entry:
        case ModelResponse():
            return entry.echo[0]
        case ToolResult():
            return {"role": "tool", "tool_call_id": entry.call.id, "content": entry.text}
        case _:
            return {"role": "user", "content": entry}


def _add_to_reasoning(reasoning: Json, delta: Json) -> None:
    """DeepSeek wants `reasoning_content` back, and OpenRouter `reasoning_details`."""
    if isinstance(piece := delta.get("reasoning_content"), str):
        reasoning["reasoning_content"] = reasoning.get("reasoning_content", "") + piece
    for part in delta.get("reasoning_details") or ():
        details = reasoning.setdefault("reasoning_details", [])
        last = details[-1] if details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(part.get("type"))
        if field and all(last.get(key) == part.get(key) for key in ("type", "index")):
            whole = (last.get(field) or "") + (part.get(field) or "")  # A signature is of all.
            last |= {key: value for key, value in part.items() if value} | {field: whole}
        else:
            details.append(part)


def _add_to_call(calls: list[Json], part: Json) -> None:
    """Some hosts give every call the same index or none, so a new id also starts a new call."""
    function = part.get("function") or {}
    call = next((call for call in reversed(calls) if call["index"] == part.get("index")), None)
    is_same = call and (part["id"] == call["id"] if part.get("id") else True)
    if call is None or not is_same:
        call = {"index": part.get("index"), "id": part.get("id"), "name": "", "arguments": ""}
        calls.append(call)
    arguments = function.get("arguments") or ""
    call["name"] = function.get("name") or call["name"]
    call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
    if signature := part.get("extra_content"):  # Gemini's.
        call["extra"] = {"extra_content": signature}


def _answer(
    text: str, reasoning: Json, parts: list[Json], usage: Usage, is_cut: bool
) -> ModelResponse:
    calls = [ToolCall(p["id"] or uuid.uuid4().hex[:9], p["name"], p["arguments"]) for p in parts]
    message: Json = {"role": "assistant", "content": text, **reasoning}
    if calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": _function(call)} | part.get("extra", {})
            for call, part in zip(calls, parts, strict=True)
        ]
    return ModelResponse(text, calls, usage, is_cut, [message])


def _function(call: ToolCall) -> Json:
    """Local servers parse the arguments of earlier calls, and refuse a request if they cannot."""
    try:
        is_sound = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        is_sound = False
    return {"name": call.name, "arguments": call.arguments if is_sound else "{}"}

"""Chat Completions: https://platform.openai.com/docs/api-reference/chat-streaming"""

import json
import re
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

NEWER_LIMIT_FIELD = "max_completion_tokens"
REASONING_REFUSED = re.compile(r"\breasoning\b.{0,20}(unsupported|not supported|not permitted)")


class ChatWire(OpenAiWire):
    """Talks to a model in the Chat Completions format."""

    # Ollama and DeepSeek ignore the newer name, and OpenAI's reasoning models refuse this one.
    _limit_field = "max_tokens"
    _takes_reasoning = True  # Some of Groq's models write `reasoning`, and refuse it as input.

    async def ask(self, request: ModelRequest) -> ModelResponse:
        """Return the model's response, asking again without a field that the host refuses."""
        while True:
            try:
                return await self._ask(request)
            except ProviderError as error:
                if self._limit_field != NEWER_LIMIT_FIELD and NEWER_LIMIT_FIELD in str(error):
                    self._limit_field = NEWER_LIMIT_FIELD
                elif self._takes_reasoning and REASONING_REFUSED.search(str(error)):
                    self._takes_reasoning = False
                else:
                    raise

    async def _ask(self, request: ModelRequest) -> ModelResponse:
        """Send one request, and assemble the response from its streamed pieces."""
        body = {
            "messages": [
                {"role": "system", "content": request.system},
                *(_message(entry, self._takes_reasoning) for entry in request.history),
            ],
            self._limit_field: request.max_tokens,
            "stream_options": {"include_usage": True},
        }
        if request.tools:
            body["tools"] = [{"type": "function", "function": tool} for tool in request.tools]
        text = ""
        usage = Usage()
        finish = None
        is_refused = False
        reasoning: Json = {}
        calls: list[Json] = []
        async for event in self.events("chat/completions", body, request):
            if event is DONE:
                finish = finish or "stop"
                break
            if event.get("usage"):
                usage = openai_usage(event["usage"], "prompt_tokens", "completion_tokens")
            for choice in event.get("choices") or ():
                delta = choice.get("delta") or {}
                finish = choice.get("finish_reason") or finish
                is_refused = is_refused or bool(delta.get("refusal"))
                if piece := delta.get("content") or delta.get("refusal"):
                    text += piece
                    request.on_text(piece)
                _add_to_reasoning(reasoning, delta)
                for part in delta.get("tool_calls") or ():
                    _add_to_call(calls, part)
        if finish is None:
            raise BrokenStreamError("the stream stopped early")
        return _response(text, reasoning, calls, usage, "refusal" if is_refused else str(finish))


def _message(entry: Entry, with_reasoning: bool) -> Json:
    """Return one entry of the history as a Chat Completions message."""
    match entry:
        case ModelResponse():
            message = dict(entry.echo[0])
            # OpenRouter's `reasoning` only repeats its details.
            if not with_reasoning or "reasoning_details" in message:
                message.pop("reasoning", None)
            return message
        case ToolResult():
            return {"role": "tool", "tool_call_id": entry.call.id, "content": entry.text}
        case _:
            return {"role": "user", "content": entry}


def _add_to_reasoning(reasoning: Json, delta: Json) -> None:
    """Merge a delta's reasoning into `reasoning`, to be sent back in later requests.

    DeepSeek wants `reasoning_content` back, Ollama `reasoning`, and OpenRouter `reasoning_details`.
    """
    for name in ("reasoning_content", "reasoning"):
        if isinstance(piece := delta.get(name), str):
            reasoning[name] = reasoning.get(name, "") + piece
    for part in delta.get("reasoning_details") or ():
        details = reasoning.setdefault("reasoning_details", [])
        last = details[-1] if details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(part.get("type"))
        if field and all(last.get(key) == part.get(key) for key in ("type", "index")):
            whole = (last.get(field) or "") + (part.get(field) or "")  # A signature covers all.
            last |= {key: value for key, value in part.items() if value} | {field: whole}
        else:
            details.append(part)


def _add_to_call(calls: list[Json], part: Json) -> None:
    """Merge a streamed piece of a tool call into `calls`.

    Some hosts give every call the same index or none, so a new id also starts a new call.
    """
    function = part.get("function") or {}
    call = next((call for call in reversed(calls) if call["index"] == part.get("index")), None)
    if call is None or (part.get("id") and part["id"] != call["id"]):
        call = {"index": part.get("index"), "id": part.get("id"), "name": "", "arguments": ""}
        calls.append(call)
    arguments = function.get("arguments") or ""
    call["name"] = function.get("name") or call["name"]
    call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
    if signature := part.get("extra_content"):  # Gemini's.
        call["extra"] = {"extra_content": signature}


def _response(
    text: str, reasoning: Json, parts: list[Json], usage: Usage, stop_reason: str
) -> ModelResponse:
    """Build the response from the streamed text, reasoning and tool calls."""
    calls = [ToolCall(p["id"] or uuid.uuid4().hex[:9], p["name"], p["arguments"]) for p in parts]
    message: Json = {"role": "assistant", "content": text, **reasoning}
    if calls:
        message["tool_calls"] = [
            {"id": call.id, "type": "function", "function": _function(call)} | part.get("extra", {})
            for call, part in zip(calls, parts, strict=True)
        ]
    return ModelResponse(text, calls, usage, stop_reason, [message])


def _function(call: ToolCall) -> Json:
    """Return the call's name and arguments to send back, with "{}" for malformed arguments.

    Local servers parse the arguments of earlier calls, and refuse a request if they cannot.
    """
    try:
        is_valid = isinstance(json.loads(call.arguments), dict)
    except (ValueError, RecursionError):
        is_valid = False
    return {"name": call.name, "arguments": call.arguments if is_valid else "{}"}

"""Anthropic's Messages, through its SDK: https://docs.anthropic.com/en/api/messages"""

import json
from collections.abc import Sequence
from typing import Any

import anthropic
import httpx2
from anthropic.types import Message

from bandit_py.harness.api.providers import BEARER_KEY, Endpoint
from bandit_py.harness.api.wires.openai import CONNECT_SECONDS, NO_STREAM
from bandit_py.harness.api.wires.wire import (
    BrokenStreamError,
    Entry,
    Json,
    ModelRequest,
    ModelResponse,
    ProviderError,
    ToolCall,
    ToolResult,
)
from bandit_py.harness.hosted.http_common import is_local, log_response
from bandit_py.harness.streams.claude import read_tokens

CACHED = {"cache_control": {"type": "ephemeral"}}
THINKING = ("thinking", "redacted_thinking")


class MessagesWire:
    """Talks to a model in Anthropic's Messages format."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._model = endpoint.model_id
        # With no key given, the SDK would look for one in the daemon's environment and home.
        key = endpoint.key or "none"
        is_bearer = endpoint.key_env == BEARER_KEY
        self._headers: dict[str, Any] = {} if endpoint.key else {"X-Api-Key": anthropic.omit}
        self._headers |= {name.title(): value for name, value in endpoint.headers.items()}
        self._client = anthropic.AsyncAnthropic(
            api_key=None if is_bearer else key,
            auth_token=key if is_bearer else None,
            base_url=endpoint.url.removesuffix("/v1"),
            max_retries=0,
            timeout=anthropic.Timeout(None, connect=CONNECT_SECONDS),
            # It follows no redirect, which would carry the key to another host.
            http_client=httpx2.AsyncClient(
                trust_env=not is_local(endpoint.url), event_hooks={"response": [log_response]}
            ),
        )

    async def ask(self, request: ModelRequest) -> ModelResponse:
        """Send the request and return the response, or raise ProviderError or BrokenStreamError."""
        body: Json = {
            "model": self._model,
            "max_tokens": request.max_tokens,
            "system": [{"type": "text", "text": request.system} | CACHED],
            "messages": _messages(request.history),
            "tools": [_tool(**tool) for tool in request.tools] or anthropic.omit,
        }
        try:
            async with self._client.messages.stream(**body, extra_headers=self._headers) as stream:
                request.on_response(stream.response)
                if "text/event-stream" not in stream.response.headers.get("content-type", ""):
                    raise ProviderError(NO_STREAM, stream.response.status_code)
                async for event in stream:
                    if event.type == "text":
                        request.on_text(event.text)
                    elif event.type == "message_stop":
                        return _response(event.message)
        except anthropic.APIStatusError as error:
            status = None if error.response.is_success else error.status_code
            raise ProviderError(
                error.body or error.message, status, error.response.headers
            ) from None
        except (anthropic.APIError, httpx2.HTTPError, RuntimeError) as error:
            raise BrokenStreamError(str(error.__cause__ or error) or type(error).__name__) from None
        raise BrokenStreamError("the stream stopped early")

    async def close(self) -> None:
        """Close the client's connections."""
        await self._client.close()


def _tool(name: str, description: str, parameters: Json) -> Json:
    """Return a tool's definition in Anthropic's format."""
    return {"name": name, "description": description, "input_schema": parameters}


def _messages(history: Sequence[Entry]) -> list[Json]:
    """Return the history as alternating user and assistant messages, marked for caching."""
    messages: list[Json] = []
    for entry in history:
        role = "assistant" if isinstance(entry, ModelResponse) else "user"
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += _blocks(entry)
        elif blocks := _blocks(entry):
            messages.append({"role": role, "content": blocks})
    # The newest mark stores the conversation, and the one before finds the last request's copy.
    for message in [message for message in messages if message["role"] == "user"][-2:]:
        message["content"][-1] |= CACHED
    return messages


def _blocks(entry: Entry) -> list[Json]:
    """Return one entry of the history as content blocks."""
    match entry:
        case ModelResponse():
            return list(entry.echo)
        case ToolResult(call=call, text=text, failed=failed):
            result = {"tool_use_id": call.id, "content": text, "is_error": failed}
            return [{"type": "tool_result", **result}]
        case _:
            return [{"type": "text", "text": entry}]


def _response(message: Message) -> ModelResponse:
    """Convert the SDK's finished message into a response."""
    counts = vars(message.usage)
    blocks = message.content
    usage = read_tokens(counts)
    text = "\n".join(block.text for block in blocks if block.type == "text")
    calls = [ToolCall(b.id, b.name, json.dumps(b.input)) for b in blocks if b.type == "tool_use"]
    echo = [
        block.to_dict(exclude_none=True, warnings=False)
        for block in blocks
        if block.type != "text" or block.text.strip()  # Blank text is refused as input.
    ]
    while echo and echo[-1]["type"] in THINKING:  # So is thinking that led to nothing.
        echo.pop()
    return ModelResponse(text, calls, usage, message.stop_reason or "end_turn", echo)

"""The types of a conversation with a model, which each wire format translates."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from bandit_py.core.usage import Usage
from bandit_py.harness.api.waiting import Download
from bandit_py.harness.streams.json_lines import amount, count

Json = dict[str, Any]

# Why an answer ended, in the words of all three formats and of the hosts that copy them.
CUT_OFF = re.compile(r"length|max_(output_)?tokens|context_window_exceeded", re.IGNORECASE)
REFUSED = re.compile(
    r"content_filter|refusal|safety|sensitive|prohibited|recitation|blocklist", re.IGNORECASE
)
FAILED = re.compile(r"error|fail|abort|insufficient|malformed|incomplete", re.IGNORECASE)


@dataclass(frozen=True)
class ToolCall:
    """A model's request to run a tool."""

    id: str
    name: str
    arguments: str  # JSON, as the model wrote it.


@dataclass(frozen=True)
class ModelResponse:
    """A model's whole response to one request."""

    text: str
    calls: Sequence[ToolCall]
    usage: Usage
    stop_reason: str  # In the host's words.
    # What goes back in later requests. Hosts want their own reasoning and signatures unchanged.
    echo: Sequence[Json]

    @property
    def is_truncated(self) -> bool:
        """Tell whether the limit on output cut the answer off."""
        return bool(CUT_OFF.search(self.stop_reason))

    @property
    def is_refused(self) -> bool:
        """Tell whether the model or the host's filter declined to answer."""
        return bool(REFUSED.search(self.stop_reason))

    @property
    def is_failed(self) -> bool:
        """Tell whether the host gave up on the answer, for trouble of its own."""
        return bool(FAILED.search(self.stop_reason))

    @property
    def is_only_thinking(self) -> bool:
        """Tell whether the answer was cut off before it had any text or tool call."""
        return self.is_truncated and not (self.text.strip() or self.calls)


@dataclass(frozen=True)
class ToolResult:
    """The output of a tool call, which goes back to the model."""

    call: ToolCall
    text: str
    failed: bool = False


Entry = str | ModelResponse | ToolResult  # Plain text is the user's.


@dataclass(frozen=True)
class ModelRequest:
    """One request to a model, with callbacks for its response as that arrives."""

    system: str
    history: Sequence[Entry]
    tools: Sequence[Json]  # Each has a name, a description and parameters.
    max_tokens: int
    on_text: Callable[[str], None]
    on_response: Callable[[Download], None]


class ProviderError(Exception):
    """The host refused or failed. `status` is None for an error inside a stream."""

    def __init__(
        self, body: object, status: int | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(_error_text(body))
        self.status = status
        self.headers = headers or {}


class BrokenStreamError(Exception):
    """The host could not be reached, or its response stopped before the end."""


class Wire(Protocol):
    """A client for one format of model API."""

    async def ask(self, request: ModelRequest) -> ModelResponse:
        """Send the request and return the response, or raise ProviderError or BrokenStreamError."""

    async def close(self) -> None:
        """Close the client's connections."""


def openai_usage(counts: Json, input_key: str, output_key: str) -> Usage:
    """Return the usage in OpenAI's `counts`, given the keys of the input and output counts.

    Both of OpenAI's formats count cached tokens as a part of the input.
    """
    cached = count(counts.get(f"{input_key}_details"), "cached_tokens")
    cost = counts.get("cost")  # OpenRouter's.
    # Gemini counts its thinking only in the total.
    rest = count(counts, "total_tokens") - count(counts, input_key)
    return Usage(
        input_tokens=max(0, count(counts, input_key) - cached),
        cache_read_tokens=cached,
        output_tokens=max(count(counts, output_key), rest),
        cost_usd=0 if cost == 0 else amount(counts, "cost"),
    )


def _error_text(body: object) -> str:
    """Return the message inside an error's body, with its type, code and reset time if given."""
    match body:
        case [inner] | {"error": dict(inner) | str(inner)}:
            return _error_text(inner)
        case {"message": str(message), **rest}:
            details = (
                f"{key}: {rest[key]}" for key in ("type", "code", "resets_at") if rest.get(key)
            )
            named = ", ".join(details)
            return f"{message} [{named}]" if named else message
        case _:
            return str(body)

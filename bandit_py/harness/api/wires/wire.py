"""A conversation in our own words, which each wire format translates."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from bandit_py.core.usage import Usage
from bandit_py.harness.api.waiting import Download
from bandit_py.harness.streams.json_lines import amount, count

Json = dict[str, Any]


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str  # JSON, as the model wrote it.


@dataclass(frozen=True)
class ModelResponse:
    text: str
    calls: Sequence[ToolCall]
    usage: Usage
    is_cut: bool  # By the limit on output.
    # What goes back in later requests. Hosts want their own reasoning and signatures unchanged.
    echo: Sequence[Json]


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str
    failed: bool = False


Entry = str | ModelResponse | ToolResult  # Plain text is the user's.


@dataclass(frozen=True)
class ModelRequest:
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
        super().__init__(_words(body))
        self.status, self.headers = status, headers or {}


class BrokenStreamError(Exception):
    """The host could not be reached, or stopped before its last word."""


class Wire(Protocol):
    async def ask(self, question: ModelRequest) -> ModelResponse: ...

    async def close(self) -> None: ...


def openai_usage(counts: Json, given: str, made: str) -> Usage:
    """Both of OpenAI's formats count cached tokens as a part of the input."""
    cached = count(counts.get(f"{given}_details"), "cached_tokens")
    cost = counts.get("cost")  # OpenRouter's.
    # Gemini counts its thinking only in the total.
    rest = count(counts, "total_tokens") - count(counts, given)
    return Usage(
        input_tokens=max(0, count(counts, given) - cached),
        cache_read_tokens=cached,
        output_tokens=max(count(counts, made), rest),
        cost_usd=0 if cost == 0 else amount(counts, "cost"),
    )


def _words(body: object) -> str:
    match body:
        case [inner] | {"error": dict(inner) | str(inner)}:
            return _words(inner)
        case {"message": str(message), **rest}:
            details = (
                f"{key}: {rest[key]}" for key in ("type", "code", "resets_at") if rest.get(key)
            )
            return f"{message} [{named}]" if (named := ", ".join(details)) else message
        case _:
            return str(body)

"""What a tool is. Its docstring and fields are what the model is told of it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from pydantic import ValidationError

from bandit_py.core.record import Record
from bandit_py.core.secrets import Redact
from bandit_py.core.text import clip, one_line
from bandit_py.harness.api.waiting import Waiter
from bandit_py.harness.api.wires.wire import Json, ToolCall, ToolResult
from bandit_py.harness.protocol import Sink, ToolCalled, TurnRequest

MAX_OUTPUT_LENGTH = 30_000


class ToolError(Exception):
    """Goes back to the model, which may try again."""


@dataclass(frozen=True)
class ToolContext:
    """What tools work with."""

    request: TurnRequest
    env: Mapping[str, str]  # With the profile's changes, and with keys.
    key_names: Collection[str]  # The variables that the profile takes its keys from.
    state: Sequence[str]  # The profile's folders that stay writable in the sandbox.
    pace: Waiter
    sink: Sink
    redact: Redact
    delegate: Callable[[str], str]


class Tool(Record):
    """The first field is what a transcript shows of a call."""

    def run(self, desk: ToolContext) -> str:
        raise NotImplementedError


Tools = Mapping[str, type[Tool]]


def describe(tools: Tools) -> list[Json]:
    described = []
    for name, tool in tools.items():
        schema = tool.model_json_schema()
        for field in (schema, *schema["properties"].values()):
            del field["title"]
        description = " ".join(schema.pop("description").split())
        described.append({"name": name, "description": description, "parameters": schema})
    return described


def use(tools: Tools, call: ToolCall, desk: ToolContext) -> ToolResult:
    desk.pace.check()
    try:
        text, failed = _run(tools, call, desk), False
    except OSError as error:
        text, failed = f"Error: {error.strerror or error}", True
    except (ToolError, ValueError) as error:
        text, failed = f"Error: {error}", True
    return ToolResult(call, clip(desk.redact(text), MAX_OUTPUT_LENGTH) or "(nothing)", failed)


def _run(tools: Tools, call: ToolCall, desk: ToolContext) -> str:
    name, detail = one_line(desk.redact(call.name)), call.arguments
    try:
        if name not in tools:
            raise ToolError(f"This turn has no tool '{name}'. It has: {', '.join(tools)}.")
        tool = tools[name].model_validate_json(call.arguments or "{}")
        detail = str(next(iter(tool))[1])
    except ValidationError as error:
        causes = (
            f"{'.'.join(map(str, e['loc'])) or 'arguments'}: {e['msg']}" for e in error.errors()
        )
        raise ToolError("; ".join(causes)) from None
    finally:
        desk.sink(ToolCalled(name, one_line(desk.redact(detail))))
    return tool.run(desk)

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
    """A failed tool call. The message goes back to the model, which may try again."""


@dataclass(frozen=True)
class ToolContext:
    """What a tool needs from its turn in order to run."""

    request: TurnRequest
    env: Mapping[str, str]  # With the profile's changes, and with keys.
    key_names: Collection[str]  # The variables that the profile takes its keys from.
    state: Sequence[str]  # The profile's folders that stay writable in the sandbox.
    waiter: Waiter
    sink: Sink
    redact: Redact
    delegate: Callable[[str], str]


class Tool(Record):
    """One call of a tool, whose fields are the arguments.

    The first field is what a transcript shows of a call.
    """

    def run(self, context: ToolContext) -> str:
        """Carry out the call, and return the text for the model. Raises ToolError if it fails."""
        raise NotImplementedError


Tools = Mapping[str, type[Tool]]


def tool_schemas(tools: Tools) -> list[Json]:
    """Return each tool's name, description and JSON schema, as a model is given them."""
    described = []
    for name, tool in tools.items():
        schema = tool.model_json_schema()
        for field in (schema, *schema["properties"].values()):
            del field["title"]
        description = " ".join(schema.pop("description").split())
        described.append({"name": name, "description": description, "parameters": schema})
    return described


def run_tool_call(tools: Tools, call: ToolCall, context: ToolContext) -> ToolResult:
    """Run one tool call and return its redacted, shortened result. A failure is a result too."""
    context.waiter.check()
    try:
        text = _run(tools, call, context)
        failed = False
    except OSError as error:
        text = f"Error: {error.strerror or error}"
        failed = True
    except (ToolError, ValueError) as error:
        text = f"Error: {error}"
        failed = True
    return ToolResult(call, clip(context.redact(text), MAX_OUTPUT_LENGTH) or "(nothing)", failed)


def _run(tools: Tools, call: ToolCall, context: ToolContext) -> str:
    """Validate the call's name and arguments, report it to the sink, and run the tool."""
    name = one_line(context.redact(call.name))
    detail = call.arguments
    try:
        if name not in tools:
            raise ToolError(f"This turn has no tool '{name}'. It has: {', '.join(tools)}.")
        tool = tools[name].model_validate_json(call.arguments or "{}")
        _, first_argument = next(iter(tool))
        detail = str(first_argument)
    except ValidationError as error:
        causes = []
        for problem in error.errors():
            field = ".".join(map(str, problem["loc"])) or "arguments"
            causes.append(f"{field}: {problem['msg']}")
        raise ToolError("; ".join(causes)) from None
    finally:
        context.sink(ToolCalled(name, one_line(context.redact(detail))))
    return tool.run(context)

"""The loop: ask the model, run the tools that it calls, and go on until it calls none."""

from collections.abc import Callable

from bandit_py.core.cards.replies import read_reply
from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import encodable
from bandit_py.harness.api.history import History
from bandit_py.harness.api.model import ModelClient
from bandit_py.harness.api.text_streamer import TextStreamer
from bandit_py.harness.api.tools.tool import (
    ToolContext,
    ToolError,
    Tools,
    run_tool_call,
    tool_schemas,
)
from bandit_py.harness.api.tools.tool_sets import all_tools, reading_tools
from bandit_py.harness.api.wires.wire import ModelResponse, ToolResult
from bandit_py.harness.protocol import Delivered, Message, Said

MAX_SUB_AGENTS = 8
MAX_SUB_AGENT_REQUESTS = 20

# The same for every card and workspace, so that a provider's cache holds it.
SYSTEM = (
    "You work in a copy of a repository, and see and change it only through your tools. Paths "
    "are relative to its top. Make independent calls together. Your turn ends with your first "
    "message that calls no tool, and that message is your whole reply."
)
USE_TOOLS = (
    "You have called no tool, so nothing has changed: text in a reply is not applied to files. "
    "Do the work with your tools. If no change is needed, confirm that with a tool, then reply."
)
BE_BRIEF = "Your answer was cut off at the limit on output. Give it again, in smaller steps."
REPORT_NOW = "You are out of requests. Call no tool, and report what you have found."


class BuiltInAgent:
    """Works on one turn's prompt with a model and the built-in tools.

    `make_context` builds the tools' context, given the function that runs a sub-agent.
    """

    def __init__(
        self, model: ModelClient, make_context: Callable[[Callable[[str], str]], ToolContext]
    ) -> None:
        self._model = model
        self._context = make_context(self._delegate)
        self._request = self._context.request
        self.tools = all_tools(self._request, self._context.env)
        self._sub_agents = 0

    def run(self) -> str:
        """Ask the model and run its tool calls until it calls none, and return its last text.

        Raises FaultError if a turn that must change files calls no tool, even when reminded.
        """
        history = History(
            self._model, SYSTEM, tool_schemas(self.tools), encodable(self._request.prompt)
        )
        must_call_tool = self._request.may_edit and self._request.env.get("FACTORY_STEP") == "work"
        reminders: set[str] = set()
        while True:
            response, text = self._ask(history)
            self._run_tool_calls(history, self.tools, response)
            if response.calls:
                must_call_tool = False
                reminders.clear()
            if response.calls or not self._request.inbox.empty():
                continue
            said = read_reply(text)
            # A claim that nothing needs doing takes a look at the code, so it does not count.
            lacks_tool_call = must_call_tool and not (said.blocked or said.question)
            reminder = None
            if response.is_truncated:
                reminder = BE_BRIEF
            elif lacks_tool_call:
                reminder = USE_TOOLS
            if reminder and reminder not in reminders:
                reminders.add(reminder)
                history.add_message(reminder)
            elif response.is_truncated:
                raise FaultError(
                    "crash",
                    f"The model {self._model.endpoint.model} reached the limit on output, even "
                    "when asked to be brief. Give it a larger context, or try another model.",
                )
            elif lacks_tool_call:
                raise FaultError(
                    "card",
                    f"The model {self._model.endpoint.model} called no tool, even when reminded, "
                    "so it changed nothing. Give the actor a model that can call tools.",
                )
            else:
                return text

    def _ask(self, history: History) -> tuple[ModelResponse, str]:
        """Add any messages from the user, ask the model, and return its response and its text."""
        sink = self._context.sink
        messages = self._take_messages()
        for message in messages:
            history.add_message(
                f"A message from the user:\n{encodable(message.text)}", is_pinned=True
            )
        streamer = TextStreamer(sink, self._model.endpoint.model)
        response = history.ask(streamer.write)
        for message in messages:
            sink(Delivered(message.number))
        if text := response.text.strip():
            sink(Said(self._context.redact(text)))
        return response, text

    def _take_messages(self) -> list[Message]:
        """Remove and return all the messages that wait in the turn's inbox."""
        inbox = self._request.inbox
        return [inbox.get() for _ in range(inbox.qsize())]

    def _run_tool_calls(self, history: History, tools: Tools, response: ModelResponse) -> None:
        """Run the response's tool calls, and add their results to the history."""
        for call in response.calls:
            # Half of a command or of a file can look whole.
            if response.is_truncated and call is response.calls[-1]:
                result = ToolResult(call, BE_BRIEF, failed=True)
            else:
                result = run_tool_call(tools, call, self._context)
            history.add_tool_result(result)

    def _delegate(self, task: str) -> str:
        """Run a read-only sub-agent on `task` with a fresh history, and return its report."""
        self._sub_agents += 1
        if self._sub_agents > MAX_SUB_AGENTS:
            raise ToolError(f"A turn has {MAX_SUB_AGENTS} sub-agents at most. Do it yourself.")
        tools = reading_tools(self._request, self._context.env)
        history = History(self._model, SYSTEM, tool_schemas(tools), f"Your task:\n{task}")
        for _ in range(MAX_SUB_AGENT_REQUESTS - 1):
            response = history.ask()
            if not response.calls:
                return response.text
            self._run_tool_calls(history, tools, response)
        history.add_message(REPORT_NOW)
        return history.ask().text or "The sub-agent ran out of requests, with no report."

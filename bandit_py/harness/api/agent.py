"""The loop: ask the model, run the tools that it calls, and go on until it calls none."""

from collections.abc import Callable

from bandit_py.core.cards.replies import read_reply
from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import encodable
from bandit_py.harness.api.conversation import History
from bandit_py.harness.api.model import Model
from bandit_py.harness.api.text_streamer import TextStreamer
from bandit_py.harness.api.tools.tool import ToolContext, ToolError, Tools, describe, use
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


class Agent:
    def __init__(
        self, model: Model, make_desk: Callable[[Callable[[str], str]], ToolContext]
    ) -> None:
        self._model, self._desk = model, make_desk(self._delegate)
        self._request = self._desk.request
        self.tools = all_tools(self._request, self._desk.env)
        self._sub_agents = 0

    def run(self) -> str:
        talk = History(self._model, SYSTEM, describe(self.tools), encodable(self._request.prompt))
        owes_a_call = self._request.may_edit and self._request.env.get("FACTORY_STEP") == "work"
        reminders: set[str] = set()
        while True:
            answer, text = self._ask(talk)
            self._use_tools(talk, self.tools, answer)
            owes_a_call = owes_a_call and not answer.calls
            if answer.calls or not self._request.inbox.empty():
                continue
            only_talks = owes_a_call and not read_reply(text).blocked
            reminder = USE_TOOLS if only_talks else BE_BRIEF if answer.is_cut else None
            if reminder and reminder not in reminders:
                reminders.add(reminder)
                talk.tell(reminder)
            elif only_talks:
                raise FaultError(
                    "card",
                    f"The model {self._model.endpoint.model} called no tool, even when reminded, "
                    "so it changed nothing. Give the actor a model that can call tools.",
                )
            else:
                return text

    def _ask(self, talk: History) -> tuple[ModelResponse, str]:
        sink, messages = self._desk.sink, self._take_messages()
        for message in messages:
            talk.tell(f"A message from the user:\n{encodable(message.text)}", is_lasting=True)
        typist = TextStreamer(sink, self._model.endpoint.model)
        answer = talk.ask(typist.take)
        for message in messages:
            sink(Delivered(message.number))
        if text := answer.text.strip():
            sink(Said(self._desk.redact(text)))
        return answer, text

    def _take_messages(self) -> list[Message]:
        inbox = self._request.inbox
        return [inbox.get() for _ in range(inbox.qsize())]

    def _use_tools(self, talk: History, tools: Tools, answer: ModelResponse) -> None:
        for call in answer.calls:
            # Half of a command or of a file can look whole.
            is_cut = answer.is_cut and call is answer.calls[-1]
            talk.add(ToolResult(call, BE_BRIEF, True) if is_cut else use(tools, call, self._desk))

    def _delegate(self, task: str) -> str:
        self._sub_agents += 1
        if self._sub_agents > MAX_SUB_AGENTS:
            raise ToolError(f"A turn has {MAX_SUB_AGENTS} sub-agents at most. Do it yourself.")
        tools = reading_tools(self._request, self._desk.env)
        talk = History(self._model, SYSTEM, describe(tools), f"Your task:\n{task}")
        for _ in range(MAX_SUB_AGENT_REQUESTS - 1):
            if not (answer := talk.ask()).calls:
                return answer.text
            self._use_tools(talk, tools, answer)
        talk.tell(REPORT_NOW)
        return talk.ask().text or "The sub-agent ran out of requests, with no report."

"""The history that goes with each request, kept inside the model's context."""

from collections.abc import Callable, Sequence

from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import clip
from bandit_py.harness.api.model import ModelClient
from bandit_py.harness.api.wires.wire import Entry, Json, ModelResponse, ToolResult

COMPACT_SHARE = 0.8
FULL_SHARE = 0.9  # Tool output stops here, which leaves room to write the note.
MAX_COMPACTIONS = 5
CHARACTERS_PER_TOKEN = 3  # Low, so that an estimate of tokens errs upward.
MIN_RESULT_LENGTH = 300
MAX_RECALLED_CALLS = 40

WRITE_NOTE = (
    "Your context is nearly full, and a fresh one takes over with the task and a note from you. "
    "Call no tool. Write that note now: what is done, what you learned, and what is left."
)
READ_NOTE = "You began this task earlier, and the files are as you left them. Your note:"


class History:
    """One conversation with the model, which is summarized when it nears the context's size."""

    def __init__(self, model: ModelClient, system: str, tools: Sequence[Json], task: str) -> None:
        self._model = model
        self._system = system
        self._tools = tools
        self._window = model.endpoint.context_tokens
        self._pinned = [task]
        self._compactions = 0
        self._tokens = 0
        self._restart(task)

    def add_message(self, text: str, is_pinned: bool = False) -> None:
        """Append a user message. A pinned one is repeated word for word after a compaction."""
        if is_pinned:
            self._pinned.append(text)
        self._history.append(text)
        self._tokens += len(text) // CHARACTERS_PER_TOKEN

    def add_tool_result(self, result: ToolResult) -> None:
        """Append a tool's result, shortened to fit the room that is left in the context."""
        room = int(self._window * FULL_SHARE - self._tokens) * CHARACTERS_PER_TOKEN
        text = clip(result.text, max(MIN_RESULT_LENGTH, room))
        self._history.append(ToolResult(result.call, text, result.failed))
        self._tokens += len(text) // CHARACTERS_PER_TOKEN

    def ask(self, on_text: Callable[[str], None] = lambda _: None) -> ModelResponse:
        """Send the history to the model, compacting it first if needed, and append the response."""
        has_worked = any(isinstance(entry, ToolResult) for entry in self._history)
        if has_worked and self._tokens >= self._window * COMPACT_SHARE:
            self._compact()
        response = self._model.ask(self._system, self._history, self._tools, on_text)
        self._history.append(response)
        written = len(response.text) + sum(len(call.arguments) for call in response.calls)
        self._tokens = response.usage.tokens or self._tokens + written // CHARACTERS_PER_TOKEN
        return response

    def _compact(self) -> None:
        """Replace the history with the pinned messages, the model's summary and its last calls.

        Raises FaultError if the turn has filled its context too often.
        """
        self._compactions += 1
        if self._compactions > MAX_COMPACTIONS:
            raise FaultError(
                "timeout",
                f"The turn filled a context of {self._window:,} tokens {self._compactions} times. "
                "Split the card, or raise the profile's `context_tokens` if the model has more.",
            )
        note = self._model.ask(self._system, [*self._history, WRITE_NOTE], self._tools).text
        # The calls serve even when the model writes no note.
        calls = [entry.call for entry in self._history if isinstance(entry, ToolResult)]
        recent = (f"- {call.name} {call.arguments[:120]}" for call in calls[-MAX_RECALLED_CALLS:])
        recall = "\n".join(["Your last tool calls:", *recent])
        self._restart("\n\n".join([*self._pinned, READ_NOTE, note, recall]))

    def _restart(self, text: str) -> None:
        """Start the history anew, with `text` as its only message."""
        self._history: list[Entry] = [text]
        self._tokens = len(f"{self._system}{self._tools}{text}") // CHARACTERS_PER_TOKEN

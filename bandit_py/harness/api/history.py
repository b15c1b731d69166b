"""The history that goes with each request, kept inside the model's context."""

from collections.abc import Callable, Sequence

from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import clip
from bandit_py.harness.api.model import ModelClient
from bandit_py.harness.api.ollama import LARGER_CONTEXT
from bandit_py.harness.api.wires.wire import Entry, Json, ModelResponse, ToolResult

COMPACT_SHARE = 0.7
FULL_SHARE = 0.9  # Answers and tool output stop here, which leaves room to write the note.
NOTE_SHARE = 0.98  # The rest is for what the estimate of tokens misses.
MIN_ANSWER_SHARE = 0.05  # If even this does not fit, the host is left to say so.
MAX_COMPACTIONS = 5
CHARACTERS_PER_TOKEN = 3  # Low, so that an estimate of tokens errs upward.
MIN_RESULT_LENGTH = 300
MAX_RECALLED_CALLS = 40

WRITE_NOTE = (
    "Your context is nearly full, and a fresh one takes over with the task and a note from you. "
    "Call no tool. Write that note now: what is done, what you learned, and what is left."
)
THINK_LESS = (
    "Your thinking reached the limit on output before you answered, and is lost. "
    "Think less, and take one small step."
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
        if model.endpoint.is_context_stated and self._tokens > self._window * FULL_SHARE:
            raise FaultError(
                "card",
                f"The prompt of about {self._tokens:,} tokens leaves {model.endpoint.model} no "
                f"room to answer in its context of {self._window:,}. {LARGER_CONTEXT}",
            )

    def add_message(self, text: str, is_pinned: bool = False) -> None:
        """Append a user message. A pinned one is repeated word for word after a compaction."""
        if is_pinned:
            self._pinned.append(text)
        self._history.append(text)
        self._prompt_tokens = 0  # At a user's message, a host may leave out earlier thinking.
        self._tokens += len(text) // CHARACTERS_PER_TOKEN

    def add_tool_result(self, result: ToolResult) -> None:
        """Append a tool's result, shortened to fit the room that is left in the context."""
        room = int(self._window * FULL_SHARE - self._tokens) * CHARACTERS_PER_TOKEN
        text = clip(result.text, max(MIN_RESULT_LENGTH, room))
        self._history.append(ToolResult(result.call, text, result.failed))
        self._tokens += len(text) // CHARACTERS_PER_TOKEN

    def ask(self, on_text: Callable[[str], None] = lambda _: None) -> ModelResponse:
        """Send the history to the model, and append and return its response.

        An answer that was cut off while thinking is dropped. Raises FaultError at the second.
        """
        response = self._ask_once(on_text)
        if response.is_only_thinking:
            self.add_message(THINK_LESS)
            response = self._ask_once(on_text)
        if response.is_only_thinking:
            raise FaultError(
                "crash",
                f"The model {self._model.endpoint.model} twice reached the limit on output while "
                "still thinking. Give it a larger context, or try another model.",
            )
        self._history.append(response)
        written = len(response.text) + sum(len(call.arguments) for call in response.calls)
        self._tokens = response.usage.tokens or self._tokens + written // CHARACTERS_PER_TOKEN
        return response

    def _ask_once(self, on_text: Callable[[str], None]) -> ModelResponse:
        """Send the history to the model, compacting it first if needed, and return the response."""
        has_worked = any(isinstance(entry, ToolResult) for entry in self._history)
        if has_worked and self._tokens >= self._window * COMPACT_SHARE:
            self._compact()
        room = self._room(FULL_SHARE)
        response = self._model.ask(self._system, self._history, self._tools, room, on_text)
        self._check_prompt(response.usage.tokens - response.usage.output_tokens)
        return response

    def _room(self, share: float) -> int:
        """Return how many tokens an answer may have, if it is to end within `share` of context."""
        return int(max(self._window * share - self._tokens, self._window * MIN_ANSWER_SHARE))

    def _check_prompt(self, tokens: int) -> None:
        """Raise FaultError if the host read fewer tokens than before, though the history grew."""
        endpoint = self._model.endpoint
        if endpoint.may_drop_messages and 0 < tokens < self._prompt_tokens:
            raise FaultError(
                "card",
                f"{endpoint.host} dropped a part of the conversation: {endpoint.model} read "
                f"{self._prompt_tokens:,} tokens, and then only {tokens:,}. Give it a larger "
                "context, and set the profile's `context_tokens` to match.",
            )
        self._prompt_tokens = tokens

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
        self.add_message(WRITE_NOTE)
        note = self._model.ask(
            self._system, self._history, self._tools, self._room(NOTE_SHARE)
        ).text
        # The calls serve even when the model writes no note.
        calls = [entry.call for entry in self._history if isinstance(entry, ToolResult)]
        recent = (f"- {call.name} {call.arguments[:120]}" for call in calls[-MAX_RECALLED_CALLS:])
        recall = "\n".join(["Your last tool calls:", *recent])
        self._restart("\n\n".join([*self._pinned, READ_NOTE, note, recall]))

    def _restart(self, text: str) -> None:
        """Start the history anew, with `text` as its only message."""
        self._history: list[Entry] = [text]
        self._prompt_tokens = 0  # What the host read at the last request, if this one extends it.
        self._tokens = len(f"{self._system}{self._tools}{text}") // CHARACTERS_PER_TOKEN

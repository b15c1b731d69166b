"""The history that goes with each request, kept inside the model's context."""

from collections.abc import Callable, Sequence

from bandit_py.core.events.faults import FaultError
from bandit_py.core.text import clip
from bandit_py.harness.api.model import Model
from bandit_py.harness.api.wires.wire import Entry, Json, ModelResponse, ToolResult

HAND_OFF_SHARE = 0.8
FULL_SHARE = 0.9  # Tool output stops here, which leaves room to write the note.
MAX_HAND_OFFS = 5
CHARACTERS_PER_TOKEN = 3  # Low, so that an estimate of tokens errs upward.
MIN_OUTCOME_LENGTH = 300
MAX_RECALLED_CALLS = 40

WRITE_NOTE = (
    "Your context is nearly full, and a fresh one takes over with the task and a note from you. "
    "Call no tool. Write that note now: what is done, what you learned, and what is left."
)
READ_NOTE = "You began this task earlier, and the files are as you left them. Your note:"


class History:
    def __init__(self, model: Model, system: str, tools: Sequence[Json], task: str) -> None:
        self._model, self._system, self._tools = model, system, tools
        self._window = model.endpoint.context_tokens
        self._lasting = [task]
        self._hand_offs = self._tokens = 0
        self._begin(task)

    def tell(self, text: str, is_lasting: bool = False) -> None:
        """What is lasting is told again, word for word, to a fresh context."""
        self._lasting += [text] if is_lasting else []
        self._history.append(text)
        self._tokens += len(text) // CHARACTERS_PER_TOKEN

    def add(self, outcome: ToolResult) -> None:
        room = int(self._window * FULL_SHARE - self._tokens) * CHARACTERS_PER_TOKEN
        text = clip(outcome.text, max(MIN_OUTCOME_LENGTH, room))
        self._history.append(ToolResult(outcome.call, text, outcome.failed))
        self._tokens += len(text) // CHARACTERS_PER_TOKEN

    def ask(self, on_text: Callable[[str], None] = lambda _: None) -> ModelResponse:
        has_worked = any(isinstance(entry, ToolResult) for entry in self._history)
        if has_worked and self._tokens >= self._window * HAND_OFF_SHARE:
            self._hand_off()
        answer = self._model.ask(self._system, self._history, self._tools, on_text)
        self._history.append(answer)
        written = len(answer.text) + sum(len(call.arguments) for call in answer.calls)
        self._tokens = answer.usage.tokens or self._tokens + written // CHARACTERS_PER_TOKEN
        return answer

    def _hand_off(self) -> None:
        self._hand_offs += 1
        if self._hand_offs > MAX_HAND_OFFS:
            raise FaultError(
                "timeout",
                f"The turn filled a context of {self._window:,} tokens {self._hand_offs} times. "
                "Split the card, or raise the profile's `context_tokens` if the model has more.",
            )
        note = self._model.ask(self._system, [*self._history, WRITE_NOTE], self._tools).text
        # The calls serve even when the model writes no note.
        calls = [entry.call for entry in self._history if isinstance(entry, ToolResult)]
        recent = (f"- {call.name} {call.arguments[:120]}" for call in calls[-MAX_RECALLED_CALLS:])
        recall = "\n".join(["Your last tool calls:", *recent])
        self._begin("\n\n".join([*self._lasting, READ_NOTE, note, recall]))

    def _begin(self, text: str) -> None:
        self._history: list[Entry] = [text]
        self._tokens = len(f"{self._system}{self._tools}{text}") // CHARACTERS_PER_TOKEN

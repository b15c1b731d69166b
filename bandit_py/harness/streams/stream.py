"""What is known of a turn so far, whatever format the agent prints."""

import time

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact, without_markers
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Identified, Said, Sink, ToolCalled, TurnResult
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.process.watchdog import Watchdog

MAX_DETAIL_LENGTH = 200
MAX_ERROR_LENGTH = 1500
DETAIL_KEYS = ("command", "pattern", "file_path", "filePath", "path", "url", "query", "description")

# Errors in a row after which the factory's own backoff is the better judge.
PATIENCE = {"auth": 2, "limit": 3}
DEFAULT_PATIENCE = 8
MAX_RETRY_WAIT_SECONDS = 60
# Some agents wait out a limit of hours after one line about it.
LIMIT_SILENCE_SECONDS = 120.0


class Stream:
    def __init__(self, sink: Sink, mark: Redact) -> None:
        self.reply = ""  # With markers for keys.
        self.usage = Usage()
        self.model: str | None = None
        self.open_tools: set[str] = set()
        self.is_finished = False  # The agent has printed its last word.
        self.trouble: Fault | None = None  # The latest error, unless the model has answered since.
        self.is_hopeless = False
        self._errors_in_a_row = 0
        self._has_called_tool = False
        self._stderr = BoundedOutput()
        self._sink = sink
        self.mark = mark

    def redact(self, text: str) -> str:
        return without_markers(self.mark(text))

    def read_stdout(self, chunk: bytes) -> None:
        """For a stream that a process prints."""

    def read_stderr(self, chunk: bytes) -> None:
        self._stderr.write(chunk)

    def reason_to_cut(self, watchdog: Watchdog, seconds: float) -> Fault | None:
        alarm = watchdog.check(seconds, is_waiting=bool(self.open_tools))
        is_limited = self.trouble is not None and self.trouble.kind == "limit"
        is_waiting_it_out = is_limited and watchdog.silent_seconds > LIMIT_SILENCE_SECONDS
        if alarm or self.is_hopeless or is_waiting_it_out:
            # An agent that hangs on its provider's error has a better reason than the clock.
            return self.trouble or alarm
        return None

    def result(self, status: int | None, cut: Fault | None) -> TurnResult:
        """`status` is None when the factory ended the process, and `cut` says why it did."""
        self._close(status)
        fault = cut or self.trouble or (self._exit_fault(status) if status else None)
        usage = self.usage
        if fault:
            has_worked = self._has_called_tool or usage.tokens
            kind = "launch" if fault.kind == "crash" and not has_worked else fault.kind
            fault = fault.model_copy(update={"kind": kind, "message": self.redact(fault.message)})
        elif not self.is_finished:
            usage = usage.model_copy(update={"cost_usd": None})
        reply = without_markers(self.reply)
        return TurnResult(reply, usage, fault, self.model, self.is_finished, self.reply)

    def _close(self, status: int | None) -> None:
        """The output has ended, so nothing may be held back any longer."""

    def _last_words(self) -> str:
        return self._stderr.text().strip()

    def _exit_fault(self, status: int) -> Fault:
        ending = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        words = self.redact(self._last_words())[-MAX_ERROR_LENGTH:]
        return Fault(kind="crash", message=f"The agent {ending}" + (f": {words}" if words else "."))

    def _say(self, text: str) -> None:
        kept = BoundedOutput()
        kept.write(self.mark(text).encode())
        if text.strip() and (reply := kept.text()) != self.reply:
            self.reply = reply
            self._sink(Said(without_markers(reply)))

    def _call(self, name: str, arguments: object) -> None:
        self._has_called_tool = True
        given = arguments if isinstance(arguments, dict) else {}
        detail = next((given[key] for key in DETAIL_KEYS if isinstance(given.get(key), str)), "")
        self._sink(ToolCalled(self._label(name), self._label(detail)))

    def _label(self, text: str) -> str:
        return " ".join(self.redact(text).split())[:MAX_DETAIL_LENGTH]

    def _spend(self, total: Usage) -> None:
        if total != self.usage:
            if self.model and not self.usage.tokens:
                self._sink(Identified(self.model))
            self.usage = total
            self._sink(total)

    def _progress(self) -> None:
        """The model has answered, so whatever went wrong before is over."""
        self.trouble, self._errors_in_a_row = None, 0
        self.is_finished = self.is_hopeless = False

    def _stumble(self, fault: Fault) -> None:
        """An error that the agent may try again."""
        self.trouble = fault
        self._errors_in_a_row += 1
        is_far_off = (fault.resets_at or 0) > time.time() + MAX_RETRY_WAIT_SECONDS
        patience = PATIENCE.get(fault.kind, DEFAULT_PATIENCE)
        self.is_hopeless = is_far_off or self._errors_in_a_row >= patience

    def _finish(self, fault: Fault | None = None) -> None:
        self.trouble, self.is_finished = fault, True

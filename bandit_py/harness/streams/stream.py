"""What is known of a turn so far, whatever format the agent prints."""

import logging
import time

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact, without_markers
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Identified, Said, Sink, ToolCalled, TurnResult
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.process.watchdog import Watchdog

_log = logging.getLogger(__name__)

MAX_DETAIL_LENGTH = 200
MAX_ERROR_LENGTH = 1500
DETAIL_KEYS = ("command", "pattern", "file_path", "filePath", "path", "url", "query", "description")

# Errors in a row after which the factory's own backoff is the better judge.
MAX_ERRORS_IN_A_ROW = {"auth": 2, "limit": 3}
DEFAULT_MAX_ERRORS_IN_A_ROW = 8
MAX_RETRY_WAIT_SECONDS = 60
# Some agents wait out a limit of hours after one line about it.
LIMIT_SILENCE_SECONDS = 120.0


class Stream:
    """Collects a turn's reply, usage and errors, and reports its progress to a sink.

    Each subclass parses one output format. `mark` replaces the keys in a text with markers.
    """

    def __init__(self, sink: Sink, mark: Redact) -> None:
        self.reply = ""  # With markers for keys.
        self.usage = Usage()
        self.model: str | None = None
        self.open_tools: set[str] = set()
        self.is_finished = False  # The agent has said that its turn is over.
        self.last_error: Fault | None = (
            None  # The latest error, unless the model has answered since.
        )
        self.should_give_up = False  # The agent's own retries are not worth waiting for.
        self._errors_in_a_row = 0
        self._has_called_tool = False
        self._stderr = BoundedOutput()
        self._sink = sink
        self.mark = mark

    def redact(self, text: str) -> str:
        """Return the text with its keys redacted."""
        return without_markers(self.mark(text))

    def read_stdout(self, chunk: bytes) -> None:
        """Parse a chunk of the agent's stdout. A stream that no process prints ignores it."""

    def read_stderr(self, chunk: bytes) -> None:
        """Keep a chunk of the agent's stderr, for error messages."""
        self._stderr.write(chunk)

    def reason_to_abort(self, watchdog: Watchdog, seconds: float) -> Fault | None:
        """Return the fault for which to end the turn early, `seconds` into it, or None to go on."""
        alarm = watchdog.check(seconds, is_waiting=bool(self.open_tools))
        is_limited = self.last_error is not None and self.last_error.kind == "limit"
        is_waiting_it_out = is_limited and watchdog.silent_seconds > LIMIT_SILENCE_SECONDS
        if alarm or self.should_give_up or is_waiting_it_out:
            # An agent that hangs on its provider's error has a better reason than the clock.
            return self.last_error or alarm
        return None

    def result(self, status: int | None, abort_reason: Fault | None) -> TurnResult:
        """Close the stream, and return the turn's result.

        `status` is the process's exit status. It is None when the factory ended the process, and
        `abort_reason` then says why.
        """
        self._close(status)
        fault = abort_reason or self.last_error
        if fault is None and status:
            fault = self._exit_fault(status)
        _log.debug(
            "The agent's output ended: exit_status=%s aborted=%s", status, abort_reason is not None
        )
        usage = self.usage
        if fault:
            has_worked = self._has_called_tool or usage.tokens
            kind = "launch" if fault.kind == "crash" and not has_worked else fault.kind
            fault = fault.with_kind(kind).with_message(self.redact(fault.message))
        elif not self.is_finished:
            usage = usage.with_cost(None, estimated=usage.estimated)
        reply = without_markers(self.reply)
        return TurnResult(reply, usage, fault, self.model, self.is_finished, self.reply)

    def _close(self, status: int | None) -> None:
        """Process whatever is still buffered, since the output has ended."""

    def _error_output(self) -> str:
        """Return the text that best explains a failure: what the agent printed on stderr."""
        return self._stderr.text().strip()

    def _exit_fault(self, status: int) -> Fault:
        """Return the fault for a process that exited with `status`, quoting its stderr."""
        ending = f"exited with status {status}" if status >= 0 else f"was ended by signal {-status}"
        output = self.redact(self._error_output())[-MAX_ERROR_LENGTH:]
        if not output:
            return Fault(kind="crash", message=f"The agent {ending}.")
        return Fault(kind="crash", message=f"The agent {ending}: {output}")

    def _report_message(self, text: str) -> None:
        """Make `text` the reply and report it to the sink, unless it is blank or a repeat."""
        kept = BoundedOutput()
        kept.write(self.mark(text).encode())
        reply = kept.text()
        if text.strip() and reply != self.reply:
            self.reply = reply
            self._sink(Said(without_markers(reply)))

    def _report_tool_call(self, name: str, arguments: object) -> None:
        """Report a tool call to the sink, with its most informative argument."""
        self._has_called_tool = True
        given = arguments if isinstance(arguments, dict) else {}
        detail = next((given[key] for key in DETAIL_KEYS if isinstance(given.get(key), str)), "")
        self._sink(ToolCalled(self._label(name), self._label(detail)))

    def _label(self, text: str) -> str:
        """Return the text as one short line, with its keys redacted."""
        return " ".join(self.redact(text).split())[:MAX_DETAIL_LENGTH]

    def _report_usage(self, total: Usage) -> None:
        """Record the turn's total usage so far, and report it to the sink if it changed."""
        if total != self.usage:
            if self.model and not self.usage.tokens:
                self._sink(Identified(self.model))
            self.usage = total
            self._sink(total)

    def _note_progress(self) -> None:
        """Clear the error and finished states, since the model has answered again."""
        self.last_error = None
        self._errors_in_a_row = 0
        self.is_finished = False
        self.should_give_up = False

    def _note_error(self, fault: Fault) -> None:
        """Record an error that the agent may retry, and decide whether to give up on it."""
        self.last_error = fault
        self._errors_in_a_row += 1
        is_far_off = (fault.resets_at or 0) > time.time() + MAX_RETRY_WAIT_SECONDS
        max_errors = MAX_ERRORS_IN_A_ROW.get(fault.kind, DEFAULT_MAX_ERRORS_IN_A_ROW)
        self.should_give_up = is_far_off or self._errors_in_a_row >= max_errors

    def _finish(self, fault: Fault | None = None) -> None:
        """Mark the turn as finished, with `fault` if it failed."""
        self.last_error = fault
        self.is_finished = True

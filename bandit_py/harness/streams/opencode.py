"""Reads `opencode run --format json --print-logs --log-level ERROR`."""

import re
import time

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Sink
from bandit_py.harness.provider_errors import classify_error
from bandit_py.harness.streams.json_lines import Event, EventStream, LineSplitter, amount, count

# Its retries show only in its log.
LOGGED_ERROR = re.compile(rb'message="stream error".*? error\.error="((?:[^"\\]|\\.)*)"')

# So does the cause of an error of its own, such as an unknown model.
LOGGED_CAUSE = re.compile(r' ref=\w+ error="((?:[^"\\]|\\.)*)"')

# It reports a tool call only once that has ended, so an unfinished step counts as an open call.
STEP = "step"


class OpencodeStream(EventStream):
    """Parses opencode's JSON events on stdout, and the errors in its log on stderr."""

    def __init__(self, sink: Sink, mark: Redact) -> None:
        super().__init__(sink, mark)
        self._log_lines = LineSplitter(self._read_log_line)

    def read_stderr(self, chunk: bytes) -> None:
        """Keep a chunk of stderr, and look for errors in its log lines."""
        super().read_stderr(chunk)
        self._log_lines.write(chunk)

    def _close(self, status: int | None) -> None:
        """Read the last line, and replace a failed turn's error with any cause in the log."""
        super()._close(status)
        found = LOGGED_CAUSE.search(self._error_output())
        if self.last_error and found:
            self.last_error = classify_error(found[1])

    def _read_log_line(self, line: bytearray) -> None:
        """Record the error if the log line reports a failed model request."""
        found = LOGGED_ERROR.search(line)
        if found and not self.is_finished:
            self.open_tools.discard(STEP)
            self._note_error(classify_error(found[1].decode(errors="replace")))

    def _read_event(self, event: Event) -> None:
        """Update the turn from one of opencode's events."""
        match event:
            case {"type": "step_start"}:
                self.open_tools.add(STEP)
                self._note_progress()
            case {"type": "text", "part": {"text": str(text)}}:
                self._report_message(text)
            case {"type": "tool_use", "part": {"tool": str(name), "state": dict(state)}}:
                self._report_tool_call(name, state.get("input"))
            case {"type": "step_finish", "part": {"tokens": dict(tokens)} as part}:
                self.open_tools.discard(STEP)
                self._report_usage(self.usage + _usage(tokens, amount(part, "cost")))
                if part.get("reason") == "stop":
                    self._finish()
            case {"type": "error", "error": dict(error)}:
                self._finish(_fault(error))


def _fault(error: Event) -> Fault:
    """Return the fault for the `error` object of an event."""
    match error:
        case {"data": {"message": str(message)} as data}:
            return classify_error(message, data.get("statusCode"), _resets_at(data))
    return classify_error(str(error.get("name", "opencode reported an error")))


def _resets_at(data: object) -> float | None:
    """Return the timestamp that the error's Retry-After header gives, or None."""
    match data:
        case {"responseHeaders": {"retry-after": str(wait)}} if re.fullmatch(r"\d{1,9}", wait):
            return time.time() + int(wait)
    return None


def _usage(tokens: Event, cost_usd: float | None) -> Usage:
    """Return the usage of one step, counting reasoning tokens as output."""
    return Usage(
        input_tokens=count(tokens, "input"),
        cache_read_tokens=count(tokens.get("cache"), "read"),
        cache_write_tokens=count(tokens.get("cache"), "write"),
        output_tokens=count(tokens, "output") + count(tokens, "reasoning"),
        cost_usd=cost_usd,
    )

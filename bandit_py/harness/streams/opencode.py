"""Reads `opencode run --format json --print-logs --log-level ERROR`."""

import re
import time

from bandit_py.core.events.faults import Fault
from bandit_py.core.secrets import Redact
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Sink
from bandit_py.harness.provider_errors import classify
from bandit_py.harness.streams.json_lines import Event, EventStream, Lines, amount, count

# Its retries show only in its log.
LOGGED_ERROR = re.compile(rb'message="stream error".*? error\.error="((?:[^"\\]|\\.)*)"')

# So does the cause of an error of its own, such as an unknown model.
LOGGED_CAUSE = re.compile(r' ref=\w+ error="((?:[^"\\]|\\.)*)"')


class OpencodeStream(EventStream):
    def __init__(self, sink: Sink, mark: Redact) -> None:
        super().__init__(sink, mark)
        self._log = Lines(self._read_log_line)

    def read_stderr(self, chunk: bytes) -> None:
        super().read_stderr(chunk)
        self._log.write(chunk)

    def _close(self, status: int | None) -> None:
        super()._close(status)
        if self.trouble and (found := LOGGED_CAUSE.search(self._last_words())):
            self.trouble = classify(found[1])

    def _read_log_line(self, line: bytearray) -> None:
        if not self.is_finished and (found := LOGGED_ERROR.search(line)):
            self._stumble(classify(found[1].decode(errors="replace")))

    def _read_event(self, event: Event) -> None:
        match event:
            case {"type": "step_start"}:
                self._progress()
            case {"type": "text", "part": {"text": str(text)}}:
                self._say(text)
            case {"type": "tool_use", "part": {"tool": str(name), "state": dict(state)}}:
                self._call(name, state.get("input"))
            case {"type": "step_finish", "part": {"tokens": dict(tokens)} as part}:
                self._spend(self.usage + _usage(tokens, amount(part, "cost")))
                if part.get("reason") == "stop":
                    self._finish()
            case {"type": "error", "error": dict(error)}:
                self._finish(_fault(error))


def _fault(error: Event) -> Fault:
    match error:
        case {"data": {"message": str(message)} as data}:
            return classify(message, data.get("statusCode"), _resets_at(data))
    return classify(str(error.get("name", "opencode reported an error")))


def _resets_at(data: object) -> float | None:
    match data:
        case {"responseHeaders": {"retry-after": str(wait)}} if re.fullmatch(r"\d{1,9}", wait):
            return time.time() + int(wait)
    return None


def _usage(tokens: Event, cost_usd: float | None) -> Usage:
    return Usage(
        input_tokens=count(tokens, "input"),
        cache_read_tokens=count(tokens.get("cache"), "read"),
        cache_write_tokens=count(tokens.get("cache"), "write"),
        output_tokens=count(tokens, "output") + count(tokens, "reasoning"),
        cost_usd=cost_usd,
    )

"""Runs an agent as a program that takes one prompt, prints, and exits."""

from dataclasses import dataclass
from pathlib import Path

from bandit_py.core.config.profile import Profile, StreamFormat
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.harness.launch import build_command, hide_files, launch_failure
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult
from bandit_py.harness.streams.claude import ClaudeStream
from bandit_py.harness.streams.claude_interactive import InteractiveClaudeStream
from bandit_py.harness.streams.codex import CodexStream
from bandit_py.harness.streams.opencode import OpencodeStream
from bandit_py.harness.streams.pi import PiStream
from bandit_py.harness.streams.stream import Stream
from bandit_py.harness.streams.text import TextStream
from bandit_py.system.process import runner

EXIT_GRACE_SECONDS = 3.0

STREAMS: dict[StreamFormat, type[Stream]] = {
    "text": TextStream,
    "claude": ClaudeStream,
    "codex": CodexStream,
    "opencode": OpencodeStream,
    "pi": PiStream,
}


@dataclass(frozen=True)
class HeadlessHarness:
    """Runs each turn as one process of the agent's program, and parses what it prints."""

    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, sending its progress to `sink`. Failures come back in the result."""
        try:
            command = build_command(self.profile, self.root, request)
            stream = self._make_stream(command, request, sink)
            with hide_files(self.profile, request):
                return _HeadlessTurn(request, stream).run(
                    request.confine(command, self.profile.state)
                )
        except (FaultError, OSError, ValueError) as error:
            return launch_failure(self.profile, error)

    def _make_stream(self, command: runner.Command, request: TurnRequest, sink: Sink) -> Stream:
        """Return the parser for the output format that the profile names."""
        redact = Secrets(request.env, command.env).mark
        if self.profile.stream == "claude" and "--input-format" in command.argv and command.stdin:
            return InteractiveClaudeStream(sink, redact, command.stdin.read_bytes().decode())
        return STREAMS[self.profile.stream](sink, redact)


class _HeadlessTurn:
    """One run of an agent's process, under the turn's time limits."""

    def __init__(self, request: TurnRequest, stream: Stream) -> None:
        self._cancel_token = request.cancel_token
        self._inbox = request.inbox
        self._stream = stream
        self._watchdog = request.watchdog()
        self._worked_until = 0.0
        self._abort_reason: Fault | None = None

    def run(self, command: runner.Command) -> TurnResult:
        """Start the process, wait until the turn is over, and return its result."""
        feed = self._stream.feed if isinstance(self._stream, InteractiveClaudeStream) else None
        try:
            # The one place where an agent starts.
            status = runner.run(
                command, self._cancel_token, self._on_stdout, self._on_stderr, self._is_over, feed
            )
        except FaultError as error:
            # A turn that has finished is paid for, and a stop must not discard it.
            return self._stream.result(None, None if self._stream.is_finished else error.fault)
        return self._stream.result(status, self._abort_reason)

    def _on_stdout(self, chunk: bytes) -> None:
        """Parse a chunk of stdout, and count it as activity."""
        self._watchdog.note_output()
        self._stream.read_stdout(chunk)

    def _on_stderr(self, chunk: bytes) -> None:
        """Record a chunk of stderr, and count it as activity."""
        self._watchdog.note_output()
        self._stream.read_stderr(chunk)

    def _is_over(self, seconds: float) -> bool:
        """Tell whether to end the process, `seconds` into the turn.

        While the agent works, this also forwards the user's messages to it.
        """
        stream = self._stream
        if stream.is_finished:
            return seconds - self._worked_until > EXIT_GRACE_SECONDS
        self._worked_until = seconds
        if isinstance(stream, InteractiveClaudeStream):
            stream.forward_messages(self._inbox)
        self._abort_reason = stream.reason_to_abort(self._watchdog, seconds)
        return self._abort_reason is not None

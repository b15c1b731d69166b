"""Runs an agent as a program that takes one prompt, prints, and exits."""

from dataclasses import dataclass
from pathlib import Path

from bandit_py.core.config.profile import Profile, StreamFormat
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.harness.launch import build_command, hiding_files, not_started
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult
from bandit_py.harness.streams.claude import ClaudeStream
from bandit_py.harness.streams.claude_interactive import SteeredStream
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
class Headless:
    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        try:
            command = build_command(self.profile, self.root, request)
            stream = self._stream(command, request, sink)
            with hiding_files(self.profile, request):
                return _Turn(request, stream).run(request.confine(command, self.profile.state))
        except (FaultError, OSError, ValueError) as error:
            return not_started(self.profile, error)

    def _stream(self, command: runner.Command, request: TurnRequest, sink: Sink) -> Stream:
        redact = Secrets(request.env, command.env).mark
        if self.profile.stream == "claude" and "--input-format" in command.argv and command.stdin:
            return SteeredStream(sink, redact, command.stdin.read_bytes().decode())
        return STREAMS[self.profile.stream](sink, redact)


class _Turn:
    def __init__(self, request: TurnRequest, stream: Stream) -> None:
        self._cancel_token, self._inbox = request.cancel_token, request.inbox
        self._stream = stream
        self._watchdog = request.watchdog()
        self._worked_until = 0.0
        self._cut: Fault | None = None

    def run(self, command: runner.Command) -> TurnResult:
        feed = self._stream.feed if isinstance(self._stream, SteeredStream) else None
        try:
            # The one place where an agent starts.
            status = runner.run(
                command, self._cancel_token, self._stdout, self._stderr, self._is_over, feed
            )
        except FaultError as error:
            # A turn that has said its last word is paid for, and a stop must not discard it.
            return self._stream.result(None, None if self._stream.is_finished else error.fault)
        return self._stream.result(status, self._cut)

    def _stdout(self, chunk: bytes) -> None:
        self._watchdog.hear()
        self._stream.read_stdout(chunk)

    def _stderr(self, chunk: bytes) -> None:
        self._watchdog.hear()
        self._stream.read_stderr(chunk)

    def _is_over(self, seconds: float) -> bool:
        stream = self._stream
        if stream.is_finished:
            return seconds - self._worked_until > EXIT_GRACE_SECONDS
        self._worked_until = seconds
        if isinstance(stream, SteeredStream):
            stream.pass_on(self._inbox)
        self._cut = stream.reason_to_cut(self._watchdog, seconds)
        return self._cut is not None

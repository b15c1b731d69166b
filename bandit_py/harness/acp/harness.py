"""Runs an agent as a program that holds one ACP session for one turn."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import STOPPED, Fault, FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.harness.acp.session import AcpSession
from bandit_py.harness.acp.stream import AcpStream
from bandit_py.harness.acp.transport import AcpTransport
from bandit_py.harness.headless import STREAMS
from bandit_py.harness.hosted.http_common import profile_secrets
from bandit_py.harness.launch import build_command, hide_files, launch_failure
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult
from bandit_py.system.process import runner

# To answer a cancel, with what the turn cost, or to exit once the turn is over.
GRACE_SECONDS = 2.0

Given = TypeVar("Given")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class AcpHarness:
    """Runs each turn as a process that speaks the Agent Client Protocol on its stdin and stdout."""

    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, sending its progress to `sink`. Failures come back in the result."""
        profile = self.profile
        try:
            command = build_command(profile, self.root, request)
            mark = Secrets(request.env, command.env, profile_secrets(profile, request.env)).mark
            stream = AcpStream(sink, mark, STREAMS[profile.stream](lambda _: None, mark))
            turn = _AcpTurn(profile, request, stream)
            with hide_files(profile, request):
                return asyncio.run(turn.run(request.confine(command, profile.state)))
        except (FaultError, OSError, ValueError) as error:
            return launch_failure(self.profile, error)


class _AcpTurn:
    """One run of an ACP agent's process and its session, under the turn's time limits."""

    def __init__(self, profile: Profile, request: TurnRequest, stream: AcpStream) -> None:
        self._cancel_token = request.cancel_token
        self._stream = stream
        self._transport = AcpTransport()
        self._session = AcpSession(profile, request, stream)
        self._watchdog = request.watchdog()
        self._worked_until = 0.0
        self._abort_reason: Fault | None = None

    async def run(self, command: runner.Command) -> TurnResult:
        """Start the process and the session, wait until both end, and return the turn's result."""
        # A cancel token of its own, so that the agent is asked to stop before it is ended.
        cancel_token = runner.CancelToken(self._cancel_token.id)
        self._session_task = asyncio.create_task(self._session.run(self._transport))
        readers = _on_loop(self._on_stdout), _on_loop(self._on_stderr)
        try:
            status = await asyncio.to_thread(
                runner.run,
                command,
                cancel_token,
                *readers,
                _on_loop(self._is_over),
                self._transport.feed,
            )
        finally:
            cancel_token.stop.set()
            self._transport.end()
            await self._session_task
        # How an agent exits after its answer says nothing of the turn.
        return self._stream.result(None if self._stream.is_finished else status, self._abort_reason)

    def _on_stdout(self, chunk: bytes) -> None:
        """Pass a chunk of stdout to the transport, and count it as activity."""
        self._watchdog.note_output()
        self._transport.read(chunk)

    def _on_stderr(self, chunk: bytes) -> None:
        """Record a chunk of stderr, and count it as activity."""
        self._watchdog.note_output()
        self._stream.read_stderr(chunk)

    def _is_over(self, seconds: float) -> bool:
        """Tell whether to end the process, `seconds` into the turn.

        A turn that must stop is first cancelled over ACP, and gets a grace period to answer.
        """
        if self._abort_reason or self._stream.is_finished or self._session_task.done():
            return seconds - self._worked_until > GRACE_SECONDS
        self._worked_until = seconds
        is_stopped = self._cancel_token.stop.is_set()
        self._abort_reason = (
            STOPPED if is_stopped else self._stream.reason_to_abort(self._watchdog, seconds)
        )
        if self._abort_reason:
            self._session.cancelled.set()
        return False


def _on_loop(function: Callable[[Given], Returned]) -> Callable[[Given], Returned]:
    """Wrap `function` so that another thread can run it on this event loop and wait for it.

    That way one thread has all the state, and no output piles up.
    """
    loop = asyncio.get_running_loop()

    async def call(given: Given) -> Returned:
        """Call the function, as a coroutine that the loop can run."""
        return function(given)

    return lambda given: asyncio.run_coroutine_threadsafe(call(given), loop).result()

"""Runs an agent as a program that holds one ACP session for one turn."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import STOPPED, Fault, FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.harness.acp.session import Session
from bandit_py.harness.acp.stream import AcpStream
from bandit_py.harness.acp.wire import AcpTransport
from bandit_py.harness.headless import STREAMS
from bandit_py.harness.hosted.http_common import keys_of
from bandit_py.harness.launch import build_command, hiding_files, not_started
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult
from bandit_py.system.process import runner

# To answer a cancel, with what the turn cost, or to exit once the turn is over.
GRACE_SECONDS = 2.0

Given = TypeVar("Given")
Returned = TypeVar("Returned")


@dataclass(frozen=True)
class Acp:
    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        profile = self.profile
        try:
            command = build_command(profile, self.root, request)
            mark = Secrets(request.env, command.env, keys_of(profile, request.env)).mark
            stream = AcpStream(sink, mark, STREAMS[profile.stream](lambda _: None, mark))
            turn = _Turn(profile, request, stream)
            with hiding_files(profile, request):
                return asyncio.run(turn.run(request.confine(command, profile.state)))
        except (FaultError, OSError, ValueError) as error:
            return not_started(self.profile, error)


class _Turn:
    def __init__(self, profile: Profile, request: TurnRequest, stream: AcpStream) -> None:
        self._cancel_token, self._stream, self._wire = request.cancel_token, stream, AcpTransport()
        self._session = Session(profile, request, stream)
        self._watchdog = request.watchdog()
        self._worked_until = 0.0
        self._cut: Fault | None = None

    async def run(self, command: runner.Command) -> TurnResult:
        # A leash of its own, so that the agent is asked to stop before it is ended.
        cancel_token = runner.CancelToken(self._cancel_token.token)
        self._talk = asyncio.create_task(self._session.hold(self._wire))
        readers = _on_loop(self._stdout), _on_loop(self._stderr)
        try:
            status = await asyncio.to_thread(
                runner.run,
                command,
                cancel_token,
                *readers,
                _on_loop(self._is_over),
                self._wire.feed,
            )
        finally:
            cancel_token.stop.set()
            self._wire.end()
            await self._talk
        # How an agent exits after its answer says nothing of the turn.
        return self._stream.result(None if self._stream.is_finished else status, self._cut)

    def _stdout(self, chunk: bytes) -> None:
        self._watchdog.hear()
        self._wire.read(chunk)

    def _stderr(self, chunk: bytes) -> None:
        self._watchdog.hear()
        self._stream.read_stderr(chunk)

    def _is_over(self, seconds: float) -> bool:
        if self._cut or self._stream.is_finished or self._talk.done():
            return seconds - self._worked_until > GRACE_SECONDS
        self._worked_until = seconds
        is_stopped = self._cancel_token.stop.is_set()
        self._cut = STOPPED if is_stopped else self._stream.reason_to_cut(self._watchdog, seconds)
        if self._cut:
            self._session.cancelled.set()
        return False


def _on_loop(function: Callable[[Given], Returned]) -> Callable[[Given], Returned]:
    """For the process's thread. It waits, so one thread has all state and no output piles up."""
    loop = asyncio.get_running_loop()

    async def call(given: Given) -> Returned:
        return function(given)

    return lambda given: asyncio.run_coroutine_threadsafe(call(given), loop).result()

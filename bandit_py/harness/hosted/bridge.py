"""Runs a turn through a harness-remote bridge: https://github.com/giuliastro/harness-remote.

No code travels through its API, so the bridge works in the workspace itself.
"""

import asyncio
import shutil
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from bandit_py.core.config.model_names import id_of, provider_of
from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.core.text import encodable
from bandit_py.harness.hosted.bridge_leftovers import end_session_process
from bandit_py.harness.hosted.http_client import HostClient, path_segment
from bandit_py.harness.hosted.http_common import basic_token, profile_key, profile_secrets
from bandit_py.harness.hosted.waiting import HostError, HostWaiter, cancel_and_wait, json_events
from bandit_py.harness.launch import as_plain_text
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult
from bandit_py.harness.streams.bridge import BridgeStream
from bandit_py.harness.tracked_files import tracked_files
from bandit_py.system import disk
from bandit_py.system.git.repository import GitError

# The messages are fetched at each event of the session, and always within these bounds.
MIN_POLL_SECONDS = 0.1
MAX_POLL_SECONDS = 1


@dataclass(frozen=True)
class BridgeHarness:
    """Runs each turn as one session on a harness-remote bridge that shares this disk."""

    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, sending its progress to `sink`. Failures come back in the result."""
        secrets = Secrets(request.env, profile_secrets(self.profile, request.env))
        stream = BridgeStream(sink, secrets)
        fault = None
        try:
            host = HostClient(
                self.profile, request.env, self._authorization(request), stream.redact
            )
            asyncio.run(_BridgeTurn(self.profile, request, host, stream).run())
        except FaultError as error:
            fault = error.fault
        except (GitError, OSError) as error:
            fault = Fault(kind="launch", message=f"The workspace cannot be shared: {error}")
        return stream.result(None, fault)

    def _authorization(self, request: TurnRequest) -> str | None:
        """Return the Authorization header for the profile's USERNAME:PASSWORD, or None."""
        login = profile_key(self.profile, request.env)
        if not login:
            return None
        if ":" not in login:
            raise FaultError(
                "auth", f"${self.profile.key_env} must hold USERNAME:PASSWORD. Fix it."
            )
        return f"Basic {basic_token(login)}"


class _BridgeTurn:
    """One turn's session on the bridge."""

    def __init__(
        self, profile: Profile, request: TurnRequest, host: HostClient, stream: BridgeStream
    ) -> None:
        self._profile = profile
        self._request = request
        self._host = host
        self._stream = stream
        self._waiter = HostWaiter(request, stream)
        self._session_changed = asyncio.Event()
        self._session = ""
        self._path = ""
        self._folder = request.workspace  # The session's, as the bridge spells it.

    async def run(self) -> None:
        """Run the turn under its time limits, then abort it if needed and delete its session."""
        async with self._host.client:
            try:
                await self._waiter.wait(self._work())
            finally:
                # At its own time limit the bridge stops listening, and leaves the agent running.
                if self._session and (self._stream.last_error or not self._stream.is_finished):
                    await self._host.try_request("POST", f"{self._path}/abort")
                if self._session:
                    await self._host.try_request("DELETE", self._path)
                    end_session_process(self._session, self._folder)

    async def _work(self) -> None:
        """Open a session, send the prompt, follow the turn to its end, and read its model."""
        host = self._host
        request = self._request
        features = await self._discover()
        # The bridge grants every permission, so a turn that may not edit gets a copy.
        folder = (request.workspace if request.may_edit else _copy_workspace(request)).absolute()
        await self._require_same_files(folder)
        self._folder = folder.resolve()
        params = {"directory": str(self._folder)}
        match await host.fetch_json("POST", "/session", params=params, json={"title": "factory"}):
            case {"id": str(session)} if session:
                self._session = session
                self._path = f"/session/{path_segment(session)}"
            case _:
                raise FaultError("server", f"{host.name} opened no session.")
        async with host.open("GET", "/v1/events") as feed:
            listening = asyncio.create_task(self._listen(feed))
            try:
                await host.fetch_json(
                    "POST", f"{self._path}/prompt_async", json=self._prompt_body()
                )
                await self._poll_until_idle(params)
            finally:
                await cancel_and_wait(listening)
        if "models" in features and not self._stream.last_error:
            with suppress(HostError):
                match await host.fetch_json(
                    "GET", "/config/providers", params={"sessionID": session}
                ):
                    case {"default": dict(chosen)} if chosen:
                        self._stream.identify("/".join(map(str, chosen.popitem())))

    async def _discover(self) -> tuple[str, ...]:
        """Check that the host is a harness-remote bridge, and return its capabilities."""
        match await self._host.probe("/v1/health"):
            case {"healthy": True, **health}:
                agent = f"harness-remote, agent version {health.get('version', 'unknown')}"
                return self._stream.advertise(agent, await self._host.probe("/v1/capabilities"))
        raise FaultError(
            "launch",
            f"{self._host.name} is not a harness-remote bridge. Fix the URL, or give the profile "
            "the protocol `uhp` for a UHP host, or `api` for a host that serves only a model.",
        )

    async def _require_same_files(self, folder: Path) -> None:
        """Raise FaultError unless the bridge sees a marker that is made in `folder`.

        Another machine may have the same path. The marker is an empty folder, which git does not
        see.
        """
        marker = folder / f".factory-{uuid.uuid4().hex}"
        marker.mkdir()
        try:
            listing = await self._host.fetch("GET", "/file", params={"path": str(folder)})
            cause = "" if marker.name.encode() in listing else "It has other files at that path."
        except HostError as error:
            if error.status != httpx.codes.BAD_REQUEST:
                raise
            cause = str(error)
        finally:
            marker.rmdir()
        if cause:
            raise FaultError(
                "launch",
                f"The bridge must see the same files as the factory, and does not see {folder}. "
                f"{cause} Run it on this machine or a shared disk, with a --root above that "
                "folder and its neighbours, or use a `uhp` host.",
            )

    def _prompt_body(self) -> dict[str, object]:
        """Return the JSON body that sends the prompt, with the model if one is chosen."""
        text = as_plain_text(encodable(self._request.prompt))
        body: dict[str, object] = {"parts": [{"type": "text", "text": text}]}
        if model := self._request.model or self._profile.model:
            # The bridge wants both halves, and drops the first for an agent with bare ids.
            body["model"] = {"providerID": provider_of(model) or "agent", "modelID": id_of(model)}
        return body

    async def _listen(self, feed: httpx.Response) -> None:
        """Read the bridge's events, to wake the polling and to record this session's errors."""
        async for event in json_events(feed):
            if isinstance(event, dict) and event.get("sessionId") == self._session:
                self._session_changed.set()
                if event.get("type") == "session.error":
                    self._stream.read_error(str(event.get("message")))

    async def _poll_until_idle(self, params: dict[str, str]) -> None:
        """Fetch the session's status and messages again and again, until it is idle."""
        before = None
        while not self._stream.is_finished:
            await asyncio.sleep(MIN_POLL_SECONDS)
            with suppress(TimeoutError):
                async with asyncio.timeout(MAX_POLL_SECONDS):
                    await self._session_changed.wait()
            self._session_changed.clear()
            # The status comes first, so that the messages are never older than the word `idle`.
            statuses = await self._host.fetch_json("GET", "/session/status", params=params)
            status = statuses.get(self._session) if isinstance(statuses, dict) else None
            if not isinstance(status, dict):
                raise FaultError("server", f"{self._host.name} has lost the session.")
            messages = await self._host.fetch_json("GET", f"{self._path}/message")
            if not isinstance(messages, list):
                raise FaultError("server", f"{self._host.name} sent no list of messages.")
            if messages != before:
                self._waiter.hear()
            before = messages
            self._stream.read_messages(messages, is_over=status.get("type") == "idle")


def _copy_workspace(request: TurnRequest) -> Path:
    """Copy the workspace's tracked files and `.git` to the scratch folder. Returns the copy."""
    copy = request.scratch / "copy"
    history = request.workspace / ".git"
    copy.mkdir()
    for name in tracked_files(request.workspace):
        disk.place(request.workspace / name, copy, name)
    if history.is_dir():
        shutil.copytree(history, copy / ".git", symlinks=True)
    return copy

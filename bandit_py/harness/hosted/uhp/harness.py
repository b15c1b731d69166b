"""Runs a turn on a UHP host, in a session of its own."""

import asyncio
import base64
import math
from collections.abc import Awaitable
from dataclasses import dataclass, replace
from pathlib import Path

from bandit_py.core.config.model_names import id_of
from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.core.text import encodable
from bandit_py.harness.hosted.http_client import HostClient, path_segment
from bandit_py.harness.hosted.http_common import profile_key, profile_secrets
from bandit_py.harness.hosted.uhp.task import UhpTask
from bandit_py.harness.hosted.uhp.workspace_archive import (
    ARCHIVE,
    HAND_BACK,
    HAND_BACK_INSTRUCTIONS,
    PATCH,
    UNPACK_INSTRUCTIONS,
    WorkspaceArchive,
)
from bandit_py.harness.hosted.waiting import HostError, HostWaiter
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult
from bandit_py.harness.streams.uhp import UhpStream
from bandit_py.system.git.repository import GitError

VERSION = "2026-08-11"
MAX_INLINE_BYTES = 4 * 1024 * 1024  # An upload outlives its session: UHP cannot delete one.
HAND_BACK_SECONDS = 300
REMINDER = f"Stop working on the task, and change nothing more. {HAND_BACK_INSTRUCTIONS}"


@dataclass(frozen=True)
class UhpHarness:
    """Runs each turn on a UHP host, sending it the workspace and applying its patch."""

    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, sending its progress to `sink`. Failures come back in the result."""
        stream = UhpStream(sink, Secrets(request.env, profile_secrets(self.profile, request.env)))
        try:
            key = profile_key(self.profile, request.env)
            authorization = f"Bearer {key}" if key else None
            host = HostClient(self.profile, request.env, authorization, stream.redact)
            fault = asyncio.run(_UhpTurn(self.profile, request, host, stream).run())
        except FaultError as error:
            fault = error.fault
        except (GitError, OSError) as error:
            fault = Fault(kind="launch", message=f"The project cannot be sent: {error}")
        stream.last_error = None
        return replace(stream.result(None, fault), substitute=stream.substitute)


class _UhpTurn:
    """One turn's session on the host."""

    def __init__(
        self, profile: Profile, request: TurnRequest, host: HostClient, stream: UhpStream
    ) -> None:
        self._profile = profile
        self._request = request
        self._host = host
        self._stream = stream
        self._archive = WorkspaceArchive(request.workspace, request.scratch)
        self._features: tuple[str, ...] = ()

    async def run(self) -> Fault | None:
        """Run the task, apply its patch and delete the session. Returns the fault, if any.

        If the patch cannot be collected, the session is kept, so that the work is not lost.
        """
        async with self._host.client:
            fault = await self._fault_of(self._work(HostWaiter(self._request, self._stream)))
            if self._may_have_edited(fault):
                request = replace(self._request, turn_seconds=HAND_BACK_SECONDS)
                failure = await self._fault_of(
                    self._collect_patch(HostWaiter(request, self._stream))
                )
                if failure:
                    return self._uncollected_fault(fault, failure)
            await self._delete_session()
            return fault

    def _may_have_edited(self, fault: Fault | None) -> bool:
        """Tell whether a task that ended with `fault` may have changed files on the host."""
        if not self._request.may_edit:
            return False
        if fault is None or self._stream.last_call:
            return True
        # A host need not report tool calls, and text before an error may be the error's own.
        return fault.kind in ("timeout", "stall") and bool(self._stream.reply)

    def _uncollected_fault(self, task_fault: Fault | None, patch_fault: Fault) -> Fault:
        """Return the turn's fault when its patch did not arrive, saying where the work is."""
        fault = task_fault or patch_fault
        message = (
            f"{fault.message.rstrip('.')}. "
            f"Its work stays on the host, in the session {self._stream.session}."
        )
        if task_fault and patch_fault.kind != "stopped":
            message += f" {patch_fault.message}"
        return fault.with_message(message)

    async def _delete_session(self) -> None:
        """Delete the turn's session on the host, if it has one. A failure is ignored."""
        if not self._stream.session:
            return
        session = path_segment(self._stream.session)
        if not await self._host.try_request("DELETE", f"/v1/traces/{session}"):
            await self._host.try_request("DELETE", f"/v1/sessions/{session}")

    async def _fault_of(self, work: Awaitable[None]) -> Fault | None:
        """Await the work, and return the fault that it raised, or None."""
        try:
            await work
        except FaultError as error:
            # A host that can no longer be reached is a better reason than the clock.
            if error.fault.kind == "stall" and self._stream.last_error:
                return self._stream.last_error
            return error.fault
        return None

    async def _work(self, waiter: HostWaiter) -> None:
        """Check the host, send it the workspace and the prompt, and wait for the task to end."""
        await waiter.wait(self._discover())
        request = self._request
        closing = HAND_BACK_INSTRUCTIONS if request.may_edit else "Change nothing: no edit is kept."
        text = encodable(f"{UNPACK_INSTRUCTIONS}\n\n{request.prompt}\n\n{closing}")
        self._stream.open_tools.add(ARCHIVE)  # A slow upload is no stall.
        archive = await waiter.wait(self._attach(self._archive.pack()))
        self._stream.open_tools.clear()
        content = [{"type": "input_text", "text": text}, archive]
        await self._run_task(
            waiter, request.turn_seconds, input=[{"role": "user", "content": content}]
        )

    async def _discover(self) -> None:
        """Read the host's capabilities. Raises FaultError unless it is a UHP host with files."""
        host = self._host
        match await host.probe("/v1/uhp"):
            case {"protocol": "uhp", **found}:
                about = found.get("implementation")
            case _:
                raise FaultError(
                    "launch",
                    f"{host.name} does not answer at /v1/uhp, so it runs no agent. If it serves "
                    "only a model, give the profile the protocol `api`. Otherwise fix the URL: "
                    "a self-hosted HarnessRouter's ends in /api/harness.",
                )
        about = about if isinstance(about, dict) else {}
        agent = f"{about.get('name', 'UHP host')} {about.get('version', '')}"
        self._features = self._stream.advertise(agent, found.get("capabilities"))
        if not {"files_input", "files_output"} <= set(self._features):
            raise FaultError(
                "launch",
                f"{host.name} is a UHP host without files, so the project cannot travel to it. "
                "Use one of the class `extended` or `full`.",
            )
        versions = found.get("versions")
        if isinstance(versions, list) and VERSION in versions:
            host.client.headers.setdefault("uhp-version", VERSION)

    async def _attach(self, archive: bytes) -> dict[str, str]:
        """Return the input part that carries the archive: inline if small, or else uploaded."""
        part = {"type": "input_file", "filename": ARCHIVE}
        if len(archive) <= MAX_INLINE_BYTES:
            data = base64.b64encode(archive).decode()
            return part | {"file_data": f"data:application/gzip;base64,{data}"}
        try:
            upload = await self._host.fetch_json(
                "POST", "/v1/files", files={"file": (ARCHIVE, archive)}
            )
        except HostError as error:
            if error.status != 413:
                raise
            size = f" The project's archive is {len(archive):,} bytes. Raise the host's limit."
            raise FaultError("launch", f"{error}{size}") from None
        match upload:
            case {"id": str(name)}:
                return part | {"file_id": name}
        raise FaultError("server", f"{self._host.name} gave the uploaded project no id.")

    async def _run_task(self, waiter: HostWaiter, seconds: float, **body: object) -> None:
        """Run one task with this body and time limit, on the chosen model and harness."""
        # The host's own limit ends the task even if the factory dies.
        body["timeout_seconds"] = math.ceil(seconds)
        if model := self._request.model or self._profile.model:
            body["model"] = id_of(model)
        if self._profile.harness_id:
            body["metadata"] = {"harness_id": self._profile.harness_id}
        await UhpTask(self._host, self._stream, self._features, waiter).run(body)

    async def _collect_patch(self, waiter: HostWaiter) -> None:
        """Download the agent's patch, and apply it to the workspace.

        An agent that forgot the patch, worked on after it or was cut off is asked once more.
        """
        stream = self._stream
        is_fresh = HAND_BACK in (stream.last_call or HAND_BACK)
        path = await waiter.wait(self._find_patch()) if is_fresh else None
        if not path and stream.is_finished and "sessions" in self._features:
            previous = stream.task
            stream.next_task()
            await self._run_task(
                waiter, HAND_BACK_SECONDS, input=REMINDER, previous_response_id=previous
            )
        if not path:
            path = await waiter.wait(self._find_patch())
        if not path:
            message = f"The agent did not write {PATCH}. The host needs a shell, tar and git."
            raise FaultError("crash", message)
        stream.open_tools.add(PATCH)  # A slow download is no stall.
        self._archive.apply(await waiter.wait(self._host.fetch("GET", path)))

    async def _find_patch(self) -> str | None:
        """Return the URL path of the newest patch among the session's files, or None."""
        session = path_segment(self._stream.session or "")
        listing = await self._host.fetch_json("GET", f"/v1/sessions/{session}/files")
        files = listing.get("files") if isinstance(listing, dict) else None
        if not isinstance(files, list):
            return None
        for file in reversed(files):
            match file:
                case {"id": str(name), "container_id": str(container)}:
                    if (file.get("path") or file.get("filename")) == PATCH:
                        folder = f"/v1/containers/{path_segment(container)}/files"
                        return f"{folder}/{path_segment(name)}/content"
        return None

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
from bandit_py.harness.hosted.http_client import HostClient, segment
from bandit_py.harness.hosted.http_common import key_of, keys_of
from bandit_py.harness.hosted.uhp.task import UhpTask
from bandit_py.harness.hosted.uhp.workspace_archive import (
    ARCHIVE,
    HAND_BACK,
    HANDING_BACK,
    PATCH,
    UNPACKING,
    WorkspaceArchive,
)
from bandit_py.harness.hosted.waiting import HostError, Watch
from bandit_py.harness.protocol import Sink, TurnRequest, TurnResult
from bandit_py.harness.streams.uhp import UhpStream
from bandit_py.system.git.repository import GitError

VERSION = "2026-08-11"
MAX_INLINE_BYTES = 4 * 1024 * 1024  # An upload outlives its session: UHP cannot delete one.
HAND_BACK_SECONDS = 300
REMINDER = f"Stop working on the task, and change nothing more. {HANDING_BACK}"


@dataclass(frozen=True)
class Uhp:
    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        stream = UhpStream(sink, Secrets(request.env, keys_of(self.profile, request.env)))
        try:
            key = key_of(self.profile, request.env)
            host = HostClient(self.profile, request.env, key and f"Bearer {key}", stream.redact)
            fault = asyncio.run(_Turn(self.profile, request, host, stream).run())
        except FaultError as error:
            fault = error.fault
        except (GitError, OSError) as error:
            fault = Fault(kind="launch", message=f"The project cannot be sent: {error}")
        stream.trouble = None
        return stream.result(None, fault)


class _Turn:
    def __init__(
        self, profile: Profile, request: TurnRequest, host: HostClient, stream: UhpStream
    ) -> None:
        self._profile, self._request, self._host, self._stream = profile, request, host, stream
        self._parcel = WorkspaceArchive(request.workspace, request.scratch)
        self._features: tuple[str, ...] = ()

    async def run(self) -> Fault | None:
        stream, request = self._stream, self._request
        async with self._host.client:
            fault = await self._ending(self._work(Watch(request, stream)))
            # A host need not report tool calls, and words before an error may be the error's own.
            was_cut = fault and fault.kind in ("timeout", "stall") and stream.reply
            if request.may_edit and (fault is None or stream.last_call or was_cut):
                watch = Watch(replace(request, turn_seconds=HAND_BACK_SECONDS), stream)
                if failure := await self._ending(self._collect(watch)):
                    is_news = fault and failure.kind != "stopped"
                    cause = f" {failure.message}" if is_news else ""
                    fault = fault or failure
                    note = f"Its work stays on the host, in the session {stream.session}.{cause}"
                    message = f"{fault.message.rstrip('.')}. {note}"
                    return fault.model_copy(update={"message": message})
            if stream.session:
                session = segment(stream.session)
                if not await self._host.take_leave("DELETE", f"/v1/traces/{session}"):
                    await self._host.take_leave("DELETE", f"/v1/sessions/{session}")
            return fault

    async def _ending(self, work: Awaitable[None]) -> Fault | None:
        try:
            await work
        except FaultError as error:
            # A host that can no longer be reached is a better reason than the clock.
            return (self._stream.trouble if error.fault.kind == "stall" else None) or error.fault
        return None

    async def _work(self, watch: Watch) -> None:
        await watch.over(self._discover())
        request = self._request
        closing = HANDING_BACK if request.may_edit else "Change nothing: no edit is kept."
        text = encodable(f"{UNPACKING}\n\n{request.prompt}\n\n{closing}")
        self._stream.open_tools.add(ARCHIVE)  # A slow upload is no stall.
        archive = await watch.over(self._attach(self._parcel.pack()))
        self._stream.open_tools.clear()
        content = [{"type": "input_text", "text": text}, archive]
        await self._ask(watch, request.turn_seconds, input=[{"role": "user", "content": content}])

    async def _discover(self) -> None:
        host = self._host
        match await host.identify("/v1/uhp"):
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
        if isinstance(versions := found.get("versions"), list) and VERSION in versions:
            host.client.headers.setdefault("uhp-version", VERSION)

    async def _attach(self, archive: bytes) -> dict[str, str]:
        part = {"type": "input_file", "filename": ARCHIVE}
        if len(archive) <= MAX_INLINE_BYTES:
            data = base64.b64encode(archive).decode()
            return part | {"file_data": f"data:application/gzip;base64,{data}"}
        try:
            upload = await self._host.ask("POST", "/v1/files", files={"file": (ARCHIVE, archive)})
        except HostError as error:
            size = f" The project's archive is {len(archive):,} bytes. Raise the host's limit."
            raise FaultError("launch", f"{error}{size}") if error.status == 413 else error from None
        match upload:
            case {"id": str(name)}:
                return part | {"file_id": name}
        raise FaultError("server", f"{self._host.name} gave the uploaded project no id.")

    async def _ask(self, watch: Watch, seconds: float, **body: object) -> None:
        # The host's own limit ends the task even if the factory dies.
        body["timeout_seconds"] = math.ceil(seconds)
        if model := self._request.model or self._profile.model:
            body["model"] = id_of(model)
        if self._profile.harness_id:
            body["metadata"] = {"harness_id": self._profile.harness_id}
        await UhpTask(self._host, self._stream, self._features, watch).run(body)

    async def _collect(self, watch: Watch) -> None:
        """An agent that forgot the patch, worked on after it or was cut off is asked once more."""
        stream = self._stream
        is_fresh = HAND_BACK in (stream.last_call or HAND_BACK)
        path = await watch.over(self._find_patch()) if is_fresh else None
        if not path and stream.is_finished and "sessions" in self._features:
            previous = stream.task
            stream.next_task()
            await self._ask(watch, HAND_BACK_SECONDS, input=REMINDER, previous_response_id=previous)
        if not (path := path or await watch.over(self._find_patch())):
            message = f"The agent did not write {PATCH}. The host needs a shell, tar and git."
            raise FaultError("crash", message)
        stream.open_tools.add(PATCH)  # Nor is a slow download.
        self._parcel.apply(await watch.over(self._host.fetch("GET", path)))

    async def _find_patch(self) -> str | None:
        session = segment(self._stream.session or "")
        listing = await self._host.ask("GET", f"/v1/sessions/{session}/files")
        files = listing.get("files") if isinstance(listing, dict) else None
        for file in reversed(files) if isinstance(files, list) else ():
            match file:
                case {"id": str(name), "container_id": str(container)}:
                    if (file.get("path") or file.get("filename")) == PATCH:
                        return f"/v1/containers/{segment(container)}/files/{segment(name)}/content"
        return None

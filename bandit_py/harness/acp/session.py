"""The factory's side of the conversation, from `initialize` to the prompt's answer."""

import asyncio
import logging
from contextlib import suppress
from importlib.metadata import version

from acp import PROTOCOL_VERSION, RequestError
from acp.connection import Connection

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import FaultError
from bandit_py.harness.acp import capabilities
from bandit_py.harness.acp.client import AcpClient
from bandit_py.harness.acp.gateway import gateway_of
from bandit_py.harness.acp.stream import AcpStream
from bandit_py.harness.acp.transport import AcpTransport
from bandit_py.harness.launch import as_plain_text
from bandit_py.harness.protocol import Delivered, TurnRequest
from bandit_py.harness.streams.json_lines import Event

_log = logging.getLogger(__name__)

INBOX_SECONDS = 0.2


class AcpSession:
    """Drives one ACP session through one prompt. Set `cancelled` to ask the agent to stop."""

    def __init__(self, profile: Profile, request: TurnRequest, stream: AcpStream) -> None:
        self.cancelled = asyncio.Event()
        self._profile = profile
        self._request = request
        self._stream = stream
        self._model = request.model or profile.model
        self._gateway = gateway_of(profile, self._model, request.env)
        self._id: str | None = None

    async def run(self, transport: AcpTransport) -> None:
        """Initialize the agent, open a session and send the prompt.

        The outcome goes to the stream.
        """
        client = AcpClient(self._request, self._stream, self.cancelled)
        async with Connection(client.handle, transport) as self._connection:
            try:
                features = await self._initialize()
                await self._open(features)
                if "session:title" in features:  # Or it pays a model to think of one.
                    with suppress(RequestError):
                        await self._send_request(
                            "session/set_title", sessionId=self._id, title="factory"
                        )
                if not self.cancelled.is_set():
                    self._stream.read_answer(await self._prompt("steering" in features))
            except RequestError as error:
                self._stream.read_error(error)
            except FaultError as error:
                self._stream.fail(error.fault)
            except ConnectionError:
                pass  # The agent is gone, and its exit tells why.

    async def _initialize(self) -> tuple[str, ...]:
        """Agree on the protocol version, set up any gateway, and return the agent's features."""
        initialize_result = await self._send_request(
            "initialize",
            protocolVersion=PROTOCOL_VERSION,
            clientInfo={"name": "factory", "version": version("bandit-py")},
            clientCapabilities={
                "fs": {"readTextFile": True, "writeTextFile": self._request.may_edit},
                "auth": {"_meta": {"gateway": self._gateway is not None}},
            },
        )
        agent_version = initialize_result.get("protocolVersion")
        if agent_version != PROTOCOL_VERSION:
            raise FaultError(
                "launch",
                f"The agent speaks ACP version {agent_version!r:.20}, and the factory speaks "
                f"{PROTOCOL_VERSION}. Use another release of the agent, or another transport.",
            )
        advertised = capabilities.advertised(initialize_result, self._profile.command)
        self._stream.report(advertised)
        if self._gateway:
            if "auth:gateway" not in advertised.features:
                raise FaultError(
                    "launch",
                    f"{advertised.agent} offers no gateway. Remove `gateway` from the profile "
                    f"'{self._profile.name}', and set the endpoint in the agent's own settings.",
                )
            await self._send_request(
                "authenticate", methodId="gateway", _meta={"gateway": self._gateway}
            )
        return advertised.features

    async def _open(self, features: tuple[str, ...]) -> None:
        """Create the session in the workspace, and select its model and mode."""
        mode = self._profile.mode(self._request.may_edit)
        roots: dict[str, object] = {"cwd": str(self._request.workspace)}
        needs_folders = self._profile.has_sandbox and self._request.may_edit
        if needs_folders and "session:additionalDirectories" in features:
            roots["additionalDirectories"] = [str(folder) for folder in self._request.folders]
        session = await self._send_request(
            "session/new", **roots, mcpServers=[], _meta=mode.session_meta
        )
        if not isinstance(session.get("sessionId"), str):
            raise FaultError("launch", "The agent opened no session: its answer has no sessionId.")
        self._id = session["sessionId"]
        # The model goes first, since a change of model can change the mode.
        if self._model and not self._profile.model_args:
            session |= await self._select(session, "model", self._model)
        self._stream.model = capabilities.current_value(session, "model")
        if mode.session_mode in capabilities.mode_ids(session):
            await self._send_request(
                "session/set_mode", sessionId=self._id, modeId=mode.session_mode
            )
        elif mode.session_mode:
            await self._select(session, "mode", mode.session_mode)

    async def _select(self, session: Event, category: str, wanted: str) -> Event:
        """Set the session's "model" or "mode" option to `wanted`, and return the updated options.

        Raises FaultError if the agent lacks that value or keeps another.
        """
        option, value = capabilities.find_choice(session, category, wanted)
        if capabilities.current_value(session, category) == value:
            return session
        changed = await self._send_request(
            "session/set_config_option", sessionId=self._id, configId=option, value=value
        )
        kept = capabilities.current_value(changed, category)
        if kept != value:
            raise FaultError(
                "launch",
                f"The agent was asked for the {category} '{value}' and chose {kept!r:.100}. "
                f"Choose another {category}, or change the agent's own settings.",
            )
        return changed

    async def _prompt(self, can_steer: bool) -> Event:
        """Send the prompt and return the answer, forwarding a cancel or messages meanwhile."""
        side_tasks = [asyncio.create_task(self._forward_cancel())]
        if can_steer:
            side_tasks.append(asyncio.create_task(self._forward_messages()))
        try:
            prompt = _blocks(self._request.prompt)
            return await self._send_request("session/prompt", sessionId=self._id, prompt=prompt)
        finally:
            for task in side_tasks:
                task.cancel()

    async def _forward_cancel(self) -> None:
        """Wait until the turn is cancelled, and then send `session/cancel`."""
        await self.cancelled.wait()
        with suppress(ConnectionError):
            await self._connection.send_notification("session/cancel", {"sessionId": self._id})

    async def _forward_messages(self) -> None:
        """Pass a person's messages to the working agent, until the turn is cancelled."""
        inbox = self._request.inbox
        message = None
        with suppress(RequestError, ConnectionError):
            while not self.cancelled.is_set():
                if message is None and not inbox.empty():
                    message = inbox.get()
                if message is not None:
                    answer = await self._send_request(
                        "_session/steering",
                        sessionId=self._id,
                        prompt=_blocks(message.text),
                        # Or an agent between turns would begin one that nobody watches.
                        _meta={"steering": {"idleBehavior": "promptRequired"}},
                    )
                    if answer.get("outcome") == "injected":
                        self._stream.report(Delivered(message.number))
                    if answer.get("outcome") != "promptRequired":
                        message = None
                await asyncio.sleep(INBOX_SECONDS)

    async def _send_request(self, method: str, **params: object) -> Event:
        """Send a JSON-RPC request, and return its result, or {} if that is not an object."""
        _log.debug("ACP request: %s", method)
        answer = await self._connection.send_request(method, params)
        return answer if isinstance(answer, dict) else {}


def _blocks(text: str) -> list[Event]:
    """Return the text as the content blocks of an ACP prompt."""
    return [{"type": "text", "text": as_plain_text(text)}]

"""Calls a host that runs an agent. Every failure is raised as a classed fault."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote

import httpx

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.secrets import Redact
from bandit_py.harness.hosted.http_common import (
    MAX_ERROR_LENGTH,
    MAX_PORT,
    headers_of,
    http_fault,
    is_local,
    without_login,
)
from bandit_py.harness.hosted.waiting import HostError, attempt, read_json, trusted_certificates
from bandit_py.harness.launch import expand

# A stream sends a keep-alive every 30 seconds, so after three missed ones it is dead.
TIMEOUT = httpx.Timeout(90, connect=15)
FAREWELL_SECONDS = 5  # For a cancel or a clean-up, which must not hold up a stop.
MAX_ANSWER_BYTES = 128 * 1024 * 1024


class HostClient:
    """Redirects are not followed, so the key goes to this address alone."""

    def __init__(
        self, profile: Profile, env: Mapping[str, str], authorization: str | None, redact: Redact
    ) -> None:
        headers = {"authorization": authorization} if authorization else {}
        headers |= {name.lower(): to for name, to in headers_of(profile, env).items()}
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise FaultError("auth", "The host's key is not one line of ASCII. Export it again.")
        try:
            address = httpx.URL(expand(str(profile.url), env))
            if not address.host or not 0 <= (address.port or 0) <= MAX_PORT:
                raise httpx.InvalidURL("its host or port is wrong")
        except (httpx.InvalidURL, ValueError):
            message = "The profile's `command` is not a URL with a host and a valid port. Fix it."
            raise FaultError("launch", message) from None
        self.name = without_login(str(address))
        self._redact = redact
        self.client = httpx.AsyncClient(
            base_url=address.copy_with(
                path=address.path.rstrip("/").removesuffix("/v1"), query=None
            ),
            params=address.params,
            headers={"accept-encoding": "identity", **headers},
            timeout=TIMEOUT,
            verify=trusted_certificates(),
            trust_env=not is_local(self.name),
        )

    async def ask(self, method: str, path: str, **options: Any) -> object:
        return read_json(await self.fetch(method, path, **options))

    async def fetch(self, method: str, path: str, **options: Any) -> bytes:
        async with self.open(method, path, **options) as response:
            return await response.aread()

    async def identify(self, path: str) -> object:
        """None where the host does not know the path."""
        try:
            return await self.ask("GET", path)
        except HostError as error:
            if error.status in (404, 405, 501):
                return None
            raise

    async def take_leave(self, method: str, path: str) -> bool:
        """Whether the host did it. A failure here does not change how the turn ended."""
        return await attempt(self.fetch(method, path), FAREWELL_SECONDS)

    @asynccontextmanager
    async def open(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx.Response]:
        try:
            async with self.client.stream(method, path, **options) as response:
                response.stream = _Bounded(response.stream)
                if not response.is_success:
                    await response.aread()
                    raise HostError(self._refusal(response), response.status_code)
                yield response
        except httpx.HTTPError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            is_large = isinstance(error, _TooLargeError)
            advice = "Have the agent write less." if is_large else "Is the host running?"
            message = f"The connection to {self.name} failed: {cause}. {advice}"
            raise HostError(Fault(kind="server", message=message)) from None

    def _refusal(self, response: httpx.Response) -> Fault:
        match read_json(response.content):
            case {"error": {"message": str(message), "code": str(code)}}:
                words = f"{message} [{code}]"
            case (
                {"error": {"message": str(words)}} | {"error": str(words)} | {"detail": str(words)}
            ):
                pass
            case _:
                words = response.reason_phrase
        if response.has_redirect_location:
            words = f"It has moved to {response.headers['location']}. Fix the profile's `command`."
        words = self._redact(words)[:MAX_ERROR_LENGTH]
        # The address stays out of the classing, since its words could be taken for the cause.
        fault = http_fault(response.status_code, words, response.headers)
        advice = " Check the profile's `key_env`." if fault.kind == "auth" else ""
        return fault.model_copy(update={"message": f"{self.name} says: {fault.message}{advice}"})


class _TooLargeError(httpx.ReadError):
    pass


class _Bounded(httpx.AsyncByteStream):
    def __init__(self, stream: object) -> None:
        assert isinstance(stream, httpx.AsyncByteStream)
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for chunk in self._stream:
            if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                raise _TooLargeError(f"one answer is over {MAX_ANSWER_BYTES:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


def segment(name: str) -> str:
    """An id of the host's, as one part of a path."""
    return quote(name, safe="", errors="replace")

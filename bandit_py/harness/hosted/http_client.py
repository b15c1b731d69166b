"""Calls a host that runs an agent. Every failure is raised as a classified fault."""

import logging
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
    http_fault,
    is_local,
    log_response,
    profile_headers,
    without_login,
)
from bandit_py.harness.hosted.waiting import (
    HostError,
    read_json,
    succeeds_within,
    trusted_certificates,
)
from bandit_py.harness.launch import expand_variables

_log = logging.getLogger(__name__)

# A stream sends a keep-alive every 30 seconds, so after three missed ones it is dead.
TIMEOUT = httpx.Timeout(90, connect=15)
CLEANUP_SECONDS = 5  # For a cancel or a clean-up, which must not hold up a stop.
MAX_ANSWER_BYTES = 128 * 1024 * 1024


class HostClient:
    """An HTTP client for the host that a profile names.

    Redirects are not followed, so the key goes to this address alone.
    """

    def __init__(
        self, profile: Profile, env: Mapping[str, str], authorization: str | None, redact: Redact
    ) -> None:
        headers = {"authorization": authorization} if authorization else {}
        headers |= {name.lower(): value for name, value in profile_headers(profile, env).items()}
        if not all(value.isascii() and value.isprintable() for value in headers.values()):
            raise FaultError("auth", "The host's key is not one line of ASCII. Export it again.")
        try:
            address = httpx.URL(expand_variables(str(profile.url), env))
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
            event_hooks={"response": [log_response]},
        )

    async def fetch_json(self, method: str, path: str, **options: Any) -> object:
        """Send a request, and return its body as parsed JSON, or None if it is not JSON."""
        return read_json(await self.fetch(method, path, **options))

    async def fetch(self, method: str, path: str, **options: Any) -> bytes:
        """Send a request and return its whole body. Raises HostError if it fails."""
        async with self.open(method, path, **options) as response:
            return await response.aread()

    async def probe(self, path: str) -> object:
        """GET the path and return its JSON, or None if the host does not know the path."""
        try:
            return await self.fetch_json("GET", path)
        except HostError as error:
            if error.status in (404, 405, 501):
                return None
            raise

    async def try_request(self, method: str, path: str) -> bool:
        """Send a clean-up request with a short time limit, and tell whether it succeeded.

        A failure here does not change how the turn ended.
        """
        return await succeeds_within(self.fetch(method, path), CLEANUP_SECONDS)

    @asynccontextmanager
    async def open(self, method: str, path: str, **options: Any) -> AsyncIterator[httpx.Response]:
        """Send a request, and yield the response while its body is still arriving.

        Raises HostError for an error status, a failed connection or a body over the size limit.
        """
        try:
            async with self.client.stream(method, path, **options) as response:
                response.stream = _BoundedBody(response.stream)
                if not response.is_success:
                    await response.aread()
                    raise HostError(self._error_fault(response), response.status_code)
                yield response
        except httpx.HTTPError as error:
            cause = str(error).rstrip(".") or type(error).__name__
            _log.debug("HTTP %s %s: %s", method, self.client.base_url.host, type(error).__name__)
            is_large = isinstance(error, _TooLargeError)
            advice = "Have the agent write less." if is_large else "Is the host running?"
            message = f"The connection to {self.name} failed: {cause}. {advice}"
            raise HostError(Fault(kind="server", message=message)) from None

    def _error_fault(self, response: httpx.Response) -> Fault:
        """Return the fault for a response with an error status, quoting the host's message."""
        match read_json(response.content):
            case {"error": {"message": str(message), "code": str(code)}}:
                cause = f"{message} [{code}]"
            case (
                {"error": {"message": str(cause)}} | {"error": str(cause)} | {"detail": str(cause)}
            ):
                pass
            case _:
                cause = response.reason_phrase
        if response.has_redirect_location:
            cause = f"It has moved to {response.headers['location']}. Fix the profile's `command`."
        cause = self._redact(cause)[:MAX_ERROR_LENGTH]
        # The address stays out of the classifying, since its words could be taken for the cause.
        fault = http_fault(response.status_code, cause, response.headers)
        advice = " Check the profile's `key_env`." if fault.kind == "auth" else ""
        message = f"{self.name} says: {fault.message}{advice}"
        return fault.with_message(message)


class _TooLargeError(httpx.ReadError):
    """A response's body is over the size limit."""


class _BoundedBody(httpx.AsyncByteStream):
    """A response's body that fails once it is over MAX_ANSWER_BYTES."""

    def __init__(self, stream: object) -> None:
        assert isinstance(stream, httpx.AsyncByteStream)
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        """Yield the body's chunks, and raise _TooLargeError at the limit."""
        size = 0
        async for chunk in self._stream:
            size += len(chunk)
            if size > MAX_ANSWER_BYTES:
                raise _TooLargeError(f"one answer is over {MAX_ANSWER_BYTES:,} bytes")
            yield chunk

    async def aclose(self) -> None:
        """Close the underlying stream."""
        await self._stream.aclose()


def path_segment(name: str) -> str:
    """Quote one of the host's ids, so that it is one segment of a URL's path."""
    return quote(name, safe="", errors="replace")

"""Posts to a host that speaks one of OpenAI's formats, and reads the events that come back."""

import json
from collections.abc import AsyncIterator

import httpx
from httpx_sse import SSEError, aconnect_sse

from bandit_py.harness.api.providers import Endpoint
from bandit_py.harness.api.wires.wire import BrokenStreamError, Json, ModelRequest, ProviderError
from bandit_py.harness.hosted.http_common import is_local, log_response
from bandit_py.harness.hosted.waiting import read_json, trusted_certificates

CONNECT_SECONDS = 30
NO_STREAM = "What answered is no event stream, so this may not be the URL of its API"
DONE: Json = {"type": "[DONE]"}


class OpenAiWire:
    """The HTTP client that both of OpenAI's formats share."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.model = endpoint.model_id
        headers = httpx.Headers({"content-type": "application/json"})
        if endpoint.key:
            headers["authorization"] = f"Bearer {endpoint.key}"
        headers.update(endpoint.headers)
        url = httpx.URL(endpoint.url)
        self._client = httpx.AsyncClient(
            base_url=url.copy_with(path=url.path.rstrip("/") or "/v1", query=None),
            params=url.params,
            headers=headers,
            timeout=httpx.Timeout(None, connect=CONNECT_SECONDS),
            verify=trusted_certificates(),
            trust_env=not is_local(endpoint.url),
            event_hooks={"response": [log_response]},
        )

    async def events(self, path: str, body: Json, request: ModelRequest) -> AsyncIterator[Json]:
        """POST a streaming request, and yield its events, with DONE for the end marker.

        Raises ProviderError for the host's error, and BrokenStreamError for a failed connection.
        """
        content = json.dumps({"model": self.model, "stream": True} | body)
        try:
            async with aconnect_sse(self._client, "POST", path, content=content) as source:
                response = source.response
                request.on_response(response)
                if not response.is_success:
                    await response.aread()
                    error_body = read_json(response.text) or response.text
                    raise ProviderError(error_body, response.status_code, response.headers)
                async for frame in source.aiter_sse():
                    if frame.data.strip() == "[DONE]":
                        yield DONE
                        continue
                    event = read_json(frame.data)
                    if isinstance(event, dict):
                        if event.get("error") or event.get("type") == "error":
                            raise ProviderError(event)
                        yield event
        except SSEError:
            raise ProviderError(NO_STREAM, 200) from None
        except httpx.HTTPError as error:
            raise BrokenStreamError(str(error) or type(error).__name__) from None

    async def close(self) -> None:
        """Close the client's connections."""
        await self._client.aclose()

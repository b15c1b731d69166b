"""One turn's requests to its model: what they may spend, and what a failure means."""

import asyncio
import logging
import re
import time
from collections.abc import Callable, Sequence
from pkgutil import resolve_name

from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.secrets import Redact
from bandit_py.core.text import one_line
from bandit_py.core.usage import Usage
from bandit_py.harness.api.providers import Endpoint
from bandit_py.harness.api.waiting import Download, Waiter
from bandit_py.harness.api.wires.wire import (
    BrokenStreamError,
    Entry,
    Json,
    ModelRequest,
    ModelResponse,
    ProviderError,
    Wire,
)
from bandit_py.harness.hosted.http_common import MAX_ERROR_LENGTH, http_fault
from bandit_py.harness.protocol import Sink
from bandit_py.harness.provider_errors import classify_error

_log = logging.getLogger(__name__)

MAX_REQUESTS = 300
MAX_TURN_TOKENS = 30_000_000  # Cached ones too, which are most.
MAX_ANSWER_TOKENS = 64_000  # Thinking counts as a part of the answer.
MIN_ANSWER_TOKENS = 4_000  # A limit that a host refuses is halved until it is no more than this.
RETRY_PAUSES_SECONDS = (0.5, 2, 8, 20)
MAX_RETRY_WAIT_SECONDS = 65

NO_TOOLS = re.compile(
    r"(not support|no endpoints found that support).{0,20}(tool|function)"
    r"|(tool|function).{0,30}(not supported|requires --)",
    re.IGNORECASE,
)
TOO_LONG = re.compile(
    r"context[ _](length|size|window)|prompt is too long|exceeds the maximum number of tokens",
    re.IGNORECASE,
)
# Hosts count the limit on output against the model's own, the context, a rate limit or credit.
TOO_MUCH_OUTPUT = re.compile(
    r"max_?(completion|output|new)?_?tokens|in the (completion|output)|request too large",
    re.IGNORECASE,
)
FILTERED = re.compile(
    r"content[ _](filter|policy|management|exists risk)|usage polic|cyber_policy|was flagged",
    re.IGNORECASE,
)
REWORD = "Reword the card, or give it another model."
# What reading an event of the wrong shape raises.
MALFORMED_EVENT_ERRORS = (ValueError, TypeError, LookupError, AttributeError, RecursionError)


class ModelClient:
    """Sends one turn's requests to its model, retries them, and adds up their usage."""

    def __init__(
        self, endpoint: Endpoint, waiter: Waiter, sink: Sink, redact: Redact, needs_tools: bool
    ) -> None:
        self.endpoint = endpoint
        self.usage = Usage()
        self._waiter = waiter
        self._sink = sink
        self._redact = redact
        self._needs_tools = needs_tools
        self._takes_tools = True
        self._max_tokens = MAX_ANSWER_TOKENS
        self._response_count = 0
        self._has_answer_begun = False
        # By name, since Anthropic's SDK takes seconds to load.
        name = f"bandit_py.harness.api.wires.{endpoint.wire}:{endpoint.wire.title()}Wire"
        self.wire: Wire = resolve_name(name)(endpoint)

    def ask(
        self,
        system: str,
        history: Sequence[Entry],
        tools: Sequence[Json],
        room: int,
        on_text: Callable[[str], None] = lambda _: None,
    ) -> ModelResponse:
        """Send one request and return the model's response, passing its text to `on_text`.

        `room` is how many tokens the context has for the answer. Temporary failures are retried.
        Raises FaultError for any other, for a refusal, and at the turn's limits.
        """
        if self._response_count >= MAX_REQUESTS or self.usage.tokens >= MAX_TURN_TOKENS:
            limits = f"{MAX_REQUESTS} requests or {MAX_TURN_TOKENS:,} tokens"
            raise FaultError("timeout", f"The turn reached its limit of {limits}.")
        # Before the first answer nothing is lost by leaving the wait to the daemon.
        pauses = iter(RETRY_PAUSES_SECONDS if self._response_count else ())
        while True:
            offered = tools if self._takes_tools else ()
            max_tokens = min(self._max_tokens, room)
            request = ModelRequest(system, history, offered, max_tokens, on_text, self._on_response)
            try:
                return self._send(request)
            except (ProviderError, BrokenStreamError, *MALFORMED_EVENT_ERRORS) as error:
                if offered and not self._needs_tools and NO_TOOLS.search(str(error)):
                    self._takes_tools = False
                elif max_tokens > MIN_ANSWER_TOKENS and TOO_MUCH_OUTPUT.search(str(error)):
                    self._max_tokens = max_tokens // 2
                else:
                    self._wait_or_raise(self._fault(error), next(pauses, None))

    def _send(self, request: ModelRequest) -> ModelResponse:
        """Send the request once, count its usage, and return the response if it can be used.

        Raises FaultError if it was refused, and ProviderError if the host gave up on it.
        """
        self._has_answer_begun = False
        response = self._waiter.wait(self.wire.ask(request), may_stall=True)
        self._response_count += 1
        self.usage += response.usage
        self._sink(self.usage)
        reason = one_line(self._redact(response.stop_reason), MAX_ERROR_LENGTH)
        if response.is_refused:
            source = f"{self.endpoint.model} at {self.endpoint.host}"
            raise FaultError("card", f"{source} declined to answer (`{reason}`). {REWORD}")
        if response.is_failed:
            raise ProviderError(f"The host gave up on the answer (`{reason}`)")
        return response

    def _on_response(self, download: Download) -> None:
        """Note that the host has begun to answer, and watch the rest arrive."""
        self._has_answer_begun = True
        self._waiter.watch_download(download)

    def _wait_or_raise(self, fault: Fault, pause: float | None) -> None:
        """Sleep before a retry, or raise the fault if it is not worth retrying.

        `pause` is None when no retry is left. A stated reset time lengthens the sleep.
        """
        stated_seconds = (fault.resets_at or 0) - time.time()
        if (
            not pause
            or fault.kind not in ("server", "limit")
            or stated_seconds > MAX_RETRY_WAIT_SECONDS
        ):
            raise FaultError.from_fault(fault) from None
        seconds = max(pause, stated_seconds)
        _log.debug("Retrying a model request in %.1f seconds after: %s", seconds, fault.kind)
        self._waiter.wait(asyncio.sleep(seconds))

    def _fault(self, error: Exception) -> Fault:
        """Return the fault for a failed request, with advice on how to fix its cause."""
        model = self.endpoint.model
        host = self.endpoint.host
        cause = one_line(self._redact(str(error)), MAX_ERROR_LENGTH)
        if isinstance(error, BrokenStreamError):
            message = f"No answer came from {host} ({cause}). Is it running?"
            if self._has_answer_begun:  # Ollama ends a stream so on any error, and only logs it.
                message = f"{model} at {host} broke off its answer ({cause}). Its log may say why."
            return Fault(kind="server", message=message)
        if not isinstance(error, ProviderError):
            message = f"{host} sent what is not the `{self.endpoint.wire}` format ({cause})."
            return Fault(kind="server", message=message)
        fault = (
            http_fault(error.status, cause, error.headers)
            if error.status
            else classify_error(cause)
        )
        kind = fault.kind
        advice = ""
        if NO_TOOLS.search(cause):
            kind = "launch"
            advice = "It cannot call tools, so give the actor another model."
        elif kind != "limit" and FILTERED.search(cause):
            kind = "card"
            advice = f"The host's content filter declined the request. {REWORD}"
        elif kind != "limit" and TOO_LONG.search(cause):
            kind = "card"
            advice = "Give it a larger context, and set the profile's `context_tokens` to match."
        elif kind == "auth":
            key_env = self.endpoint.key_env
            advice = f"Check ${key_env}." if key_env else "Name a key in the profile's `key_env`."
        elif fault.fingerprint and not error.status:
            kind = "server"
        elif fault.fingerprint and not self._response_count:
            kind = "launch"
            advice = "Check the model's name and the host's URL."
        message = f"{model} at {host}: {fault.message}. {advice}".strip()
        return fault.with_kind(kind).with_message(message)

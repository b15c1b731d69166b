"""Runs a turn on the built-in agent, for which a key or a local server is enough."""

from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from importlib.metadata import version
from pathlib import Path

import httpx

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.core.secrets import Secrets
from bandit_py.core.text import encodable
from bandit_py.core.usage import Usage
from bandit_py.harness.api.agent import BuiltInAgent
from bandit_py.harness.api.model import ModelClient
from bandit_py.harness.api.ollama import ollama_context
from bandit_py.harness.api.providers import Endpoint, endpoint_of, profile_env
from bandit_py.harness.api.tools.tool import ToolContext
from bandit_py.harness.api.waiting import Waiter
from bandit_py.harness.hosted.http_common import key_names, profile_secrets
from bandit_py.harness.protocol import Advertised, Identified, Sink, TurnRequest, TurnResult

MIN_OLLAMA_CONTEXT_TOKENS = 8_000  # Less has no room for a card, the tools and one file.


@dataclass(frozen=True)
class ApiHarness:
    """Runs each turn in this process, on the built-in agent, which calls a model's API itself."""

    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, sending its progress to `sink`. Failures come back in the result."""
        try:
            with closing(Waiter(request)) as waiter:
                return self._run(request, sink, waiter)
        except FaultError as error:
            return TurnResult("", Usage(), error.fault)

    def _run(self, request: TurnRequest, sink: Sink, waiter: Waiter) -> TurnResult:
        """Set up the model's client and the tools, and run the agent.

        Raises FaultError only if the setup fails.
        """
        profile = self.profile
        env = profile_env(profile, request.env)
        endpoint = endpoint_of(profile, request.model, request.env)
        if endpoint.provider == "ollama":
            endpoint = self._with_ollama_context(endpoint, waiter)
        secrets = Secrets(env, profile_secrets(profile, request.env))

        def redact(text: str) -> str:
            """Return the text in a form that can be encoded, with its keys redacted."""
            return secrets.redact(encodable(text))

        try:
            model = ModelClient(endpoint, waiter, sink, redact, needs_tools=request.may_edit)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            advice = "Check its URL, and the variables for proxies and certificates."
            message = redact(f"No client for {endpoint.host} can be made: {error}. {advice}")
            raise FaultError("launch", message) from None
        make_context = partial(
            ToolContext, request, env, key_names(profile), profile.state, waiter, sink, redact
        )
        agent = BuiltInAgent(model, make_context)
        reply = ""
        fault: Fault | None = None
        try:
            sink(Advertised(f"factory {version('bandit-py')}", (endpoint.wire, *agent.tools)))
            sink(Identified(endpoint.model))
            reply = agent.run()
        except FaultError as error:
            fault = error.fault
        finally:
            waiter.finish(model.wire.close())
        marked = secrets.mark(encodable(reply))
        return TurnResult(redact(reply), model.usage, fault, endpoint.model, fault is None, marked)

    def _with_ollama_context(self, endpoint: Endpoint, waiter: Waiter) -> Endpoint:
        """Return the endpoint with the context that Ollama states, or the profile's if less."""
        url = endpoint.url.removesuffix("/v1")
        login = {"authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
        headers = login | {name.lower(): value for name, value in endpoint.headers.items()}
        tokens = ollama_context(waiter, url, headers, endpoint.model_id, MIN_OLLAMA_CONTEXT_TOKENS)
        if not tokens:
            return endpoint
        tokens = min(tokens, self.profile.context_tokens or tokens)
        return replace(endpoint, context_tokens=tokens, is_context_stated=True)

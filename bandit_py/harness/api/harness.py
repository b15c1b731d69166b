"""Runs a turn on the built-in agent, for which a key or a local server is enough."""

import re
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from pathlib import Path

import httpx

from bandit_py.core.faults import Fault, FaultError
from bandit_py.core.profile import Profile
from bandit_py.core.secrets import Secrets
from bandit_py.core.usage import Usage
from bandit_py.harness.api.agent import Agent
from bandit_py.harness.api.model import Model
from bandit_py.harness.api.pace import Pace
from bandit_py.harness.api.providers import endpoint_of
from bandit_py.harness.api.tool import Desk
from bandit_py.harness.hosts import keys_of
from bandit_py.harness.launch import expand
from bandit_py.harness.protocol import Advertised, Identified, Sink, TurnRequest, TurnResult


@dataclass(frozen=True)
class Api:
    profile: Profile
    root: Path

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        try:
            with closing(Pace(request)) as pace:
                return self._run(request, sink, pace)
        except FaultError as error:
            return TurnResult("", Usage(), error.fault)

    def _run(self, request: TurnRequest, sink: Sink, pace: Pace) -> TurnResult:
        profile = self.profile
        changes = {name: expand(to, request.env) for name, to in profile.env.items()}
        env = profile.default_env | dict(request.env) | changes
        endpoint = endpoint_of(profile.model_copy(update={"env": {}}), request.model, env)
        secrets = Secrets(env, keys_of(profile, env))

        def redact(text: str) -> str:
            return secrets.redact(text.encode(errors="replace").decode())

        try:
            model = Model(endpoint, pace, sink, redact, needs_tools=request.may_edit)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            advice = "Check its URL, and the variables for proxies and certificates."
            message = redact(f"No client for {endpoint.host} can be made: {error}. {advice}")
            raise FaultError("launch", message) from None
        desk = partial(Desk, request, env, _key_names(profile), profile.state, pace, sink, redact)
        agent = Agent(model, desk)
        reply = ""
        fault: Fault | None = None
        try:
            sink(Advertised(f"factory {version('bandit-py')}", (endpoint.wire, *agent.tools)))
            sink(Identified(endpoint.model))
            reply = agent.run()
        except FaultError as error:
            fault = error.fault
        finally:
            pace.finish(model.wire.close())
        return TurnResult(reply, model.usage, fault, endpoint.model, is_whole=fault is None)


def _key_names(profile: Profile) -> set[str]:
    headers = profile.gateway.headers.values() if profile.gateway else ()
    return {profile.key_env or "", *re.findall(r"\$\{(\w+)\}", " ".join(headers))}

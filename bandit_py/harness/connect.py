"""Picks the harness that speaks a profile's protocol."""

import logging
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from pkgutil import resolve_name

from bandit_py.core.config.model_names import OLLAMA_CONTEXT, id_of, ollama_url, provider_of
from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import FaultError
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Harness, Sink, TurnRequest, TurnResult

_log = logging.getLogger(__name__)

# Each is imported by name when it is needed, since some of their libraries take seconds to load.
HARNESSES = {
    "headless": "headless:HeadlessHarness",
    "acp": "acp.harness:AcpHarness",
    "bridge": "hosted.bridge:BridgeHarness",
    "api": "api.harness:ApiHarness",
    "herdr": "panes.harness:PaneHarness",
    "uhp": "hosted.uhp.harness:UhpHarness",
}


def connect(profile: Profile, root: Path) -> Harness:
    """Return the harness that runs turns on the profile's agent, for the project at `root`."""
    kind = "bridge" if profile.protocol == "acp" and profile.url else profile.protocol
    harness_class = resolve_name(f"bandit_py.harness.{HARNESSES[kind]}")
    harness = harness_class(profile, root)
    if "ollama" in profile.providers and not profile.url and kind != "api":
        harness = _OllamaCheckedHarness(harness, profile)
    return _LoggedHarness(harness, profile.name, kind)


@dataclass(frozen=True)
class _OllamaCheckedHarness:
    """Wraps an agent that can use Ollama, and tells it the context, or refuses a small one."""

    harness: Harness
    profile: Profile

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn, after asking Ollama for the context if the model is one of its own."""
        model = request.model or self.profile.model or ""
        if provider_of(model) != "ollama":
            return self.harness.run(request, sink)
        from bandit_py.harness.api.ollama import ollama_context
        from bandit_py.harness.api.waiting import Waiter

        url = ollama_url(request.env)
        least = self.profile.providers["ollama"].min_context_tokens
        try:
            with closing(Waiter(request)) as waiter:
                tokens = ollama_context(waiter, url, {}, id_of(model), least)
        except FaultError as error:
            return TurnResult("", Usage(), error.fault)
        if tokens:
            request = replace(request, env={**request.env, OLLAMA_CONTEXT: str(tokens)})
        return self.harness.run(request, sink)


@dataclass(frozen=True)
class _LoggedHarness:
    """Wraps a harness, and writes the start and the end of each turn to the debug log."""

    harness: Harness
    profile_name: str
    kind: str

    def run(self, request: TurnRequest, sink: Sink) -> TurnResult:
        """Run one turn. A fault's message is not logged, since it may quote the prompt."""
        turn = request.cancel_token.id
        _log.debug(
            "Turn %s starts: profile=%s protocol=%s model=%s may_edit=%s",
            turn,
            self.profile_name,
            self.kind,
            request.model,
            request.may_edit,
        )
        result = self.harness.run(request, sink)
        fault_kind = result.fault.kind if result.fault else None
        _log.debug(
            "Turn %s ended: fault=%s complete=%s tokens=%d",
            turn,
            fault_kind,
            result.is_whole,
            result.usage.tokens,
        )
        return result

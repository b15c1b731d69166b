"""Applies `sandbox_network` to an agent's turn."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from bandit_py.core.config.hosts import describe_refusal, hosts_in, is_listed
from bandit_py.core.config.model_names import ollama_url, provider_of
from bandit_py.core.config.profile import Mode, Profile
from bandit_py.core.config.settings import Settings
from bandit_py.core.errors import FactoryError
from bandit_py.harness.launch import VARIABLE_OR_PLACEHOLDER, env_changes
from bandit_py.harness.protocol import TurnResult
from bandit_py.system.sandbox import refusals
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.workspace import Workspace

# Not every `*_BASE_URL`: a project's own may name its production server.
_PROVIDER_URL = re.compile(
    r"(ANTHROPIC|OPENAI|AZURE_OPENAI|CODEX|(GOOGLE_)?GEMINI|GOOGLE_VERTEX|OPENROUTER|DEEPSEEK)"
    r"_(\w+_)?BASE_URL"
)


def require_confinable(profile: Profile, settings: Settings) -> None:
    """Raise FactoryError if the network is limited and the agent's tools run on another host."""
    if settings.sandbox_network is not None and profile.url and profile.protocol != "api":
        raise FactoryError(
            f"`sandbox_network` cannot be enforced on the agent {profile.name}, which runs its "
            "commands on its own host. Choose another agent, or remove the key from "
            ".bandit/config.json."
        )


def provider_hosts(profile: Profile, model: str | None, env: Mapping[str, str]) -> list[str]:
    """Return the hosts that serve the agent's model: its profile's, and each address it is given.

    An agent that is no program calls its provider from outside the sandbox, and so gets none.
    """
    if not profile.is_program:
        return []
    provider = provider_of(model or "")
    mode = profile.providers.get(provider or "", Mode())
    texts = [
        *(value for name, value in env.items() if _PROVIDER_URL.fullmatch(name)),
        *(env_changes(profile, env) | mode.env).values(),
        *profile.args,
        *mode.args,
        *(gateway.base_url for gateway in (profile.gateway, mode.gateway) if gateway),
        ollama_url(env) if provider == "ollama" else "",
    ]
    filled = (
        VARIABLE_OR_PLACEHOLDER.sub(lambda found: env.get(found["variable"] or "", ""), text)
        for text in texts
    )
    return [*profile.hosts, *hosts_in(filled)]


def admit(sandbox: Sandbox, workspace: Workspace, host: str) -> bool:
    """Tell whether a tool of the factory's own may reach `name:port`, and record a refusal."""
    if sandbox.hosts is None or is_listed(host, sandbox.hosts):
        return True
    refusals.add(workspace, host)
    return False


def with_refusals(result: TurnResult, hosts: Sequence[str]) -> TurnResult:
    """Return the result with the refused hosts named in its fault, which they may have caused."""
    if not (hosts and result.fault):
        return result
    message = f"{result.fault.message} {describe_refusal(hosts)}"
    return replace(result, fault=result.fault.with_message(message))

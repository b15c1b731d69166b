"""Where a model is served, in which wire format, and with which key."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from bandit_py.core.config.model_names import full_name, id_of, ollama_url, provider_of
from bandit_py.core.config.profile import Profile, WireFormat
from bandit_py.core.errors import suggest
from bandit_py.core.events.faults import FaultError
from bandit_py.harness.hosted.http_common import MAX_PORT, profile_headers
from bandit_py.harness.launch import env_changes, expand_variables

BEARER_KEY = "ANTHROPIC_AUTH_TOKEN"
URL = re.compile(
    r"https?://([^/\s]*@)?([\w.-]+|\[[\da-f:.]+\])(:(?P<port>\d{1,5}))?([/?][!-~]*)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Provider:
    """A model provider's defaults: its URL, key variables, wire format and context size."""

    url: str
    keys: tuple[str, ...] = ()  # The first that is set is used.
    wire: WireFormat = "chat"
    context_tokens: int = 128_000


PROVIDERS = {
    "anthropic": Provider(
        "https://api.anthropic.com", ("ANTHROPIC_API_KEY", BEARER_KEY), "messages", 200_000
    ),
    "openai": Provider("https://api.openai.com/v1", ("OPENAI_API_KEY",), "responses"),
    "gemini": Provider(
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ),
    "openrouter": Provider("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",)),
    "deepseek": Provider("https://api.deepseek.com/v1", ("DEEPSEEK_API_KEY",)),
    "groq": Provider("https://api.groq.com/openai/v1", ("GROQ_API_KEY",)),
    "ollama": Provider("{ollama}/v1", context_tokens=32_000),
    "lmstudio": Provider("http://127.0.0.1:1234/v1", context_tokens=32_000),
    "llamacpp": Provider("http://127.0.0.1:8080/v1", context_tokens=32_000),
}
PROVIDERS["google"] = PROVIDERS["gemini"]


@dataclass(frozen=True)
class Endpoint:
    """Everything that is needed to send requests to one model."""

    model: str  # `provider/id`
    model_id: str  # What the host is asked for.
    url: str
    wire: WireFormat
    context_tokens: int
    key_env: str | None
    key: str | None = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    is_context_stated: bool = False  # By the host itself. Otherwise it is only assumed.

    @property
    def provider(self) -> str:
        """Return the provider in the model's name, in lower case, or "" if there is none."""
        return _provider_name(self.model)

    @property
    def may_drop_messages(self) -> bool:
        """Tell whether the host may cut a prompt that is too long, and not refuse it."""
        return self.provider in ("ollama", "lmstudio")

    @property
    def host(self) -> str:
        """Return the URL's host and port, without any password that the URL holds."""
        return urlsplit(self.url).netloc.rpartition("@")[2]


def profile_env(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """Return `env` with the profile's variables applied."""
    return dict(env) | {
        name: expand_variables(value, env) for name, value in env_changes(profile, env).items()
    }


def endpoint_of(profile: Profile, model: str | None, env: Mapping[str, str]) -> Endpoint:
    """Work out the URL, wire format and key for `model`, or else for the profile's own model.

    Raises FaultError if the model, its key or its URL is missing or malformed.
    """
    env = profile_env(profile, env)
    model = full_name(model or profile.model or "", profile.model_names)
    if not id_of(model).strip():
        raise FaultError(
            "launch",
            f"The agent '{profile.name}' has no model of its own. Name one, as in "
            "`--model sonnet` or `--model ollama/qwen3`, or set `model` in .bandit/config.json.",
        )
    provider = _provider(profile, model, env)
    names = (profile.key_env,) if profile.key_env else provider.keys
    key_env = next((name for name in names if env.get(name, "").strip()), None)
    is_optional = not profile.key_env and _url_override(_provider_name(model), env)
    if names and not (key_env or is_optional):
        raise FaultError("auth", f"The model {model} needs ${names[0]}. Export it.")
    key = env[key_env].strip() if key_env else None
    if key and not (key.isascii() and key.isprintable()):
        raise FaultError("auth", f"${key_env} is not one line of ASCII. Export the key alone.")
    url = expand_variables(provider.url, env, {"ollama": ollama_url(env)}).rstrip("/")
    found = URL.fullmatch(url)
    if not found or int(found["port"] or 0) > MAX_PORT:
        raise FaultError("launch", f"The URL for {model} must read as http(s)://HOST[:PORT]/PATH.")
    wire = profile.wire or provider.wire
    context_tokens = profile.context_tokens or provider.context_tokens
    # On a profile's own host, the `Qwen/` of `Qwen/Qwen3-Coder` is a part of the id.
    has_provider = _provider_name(model) in (*PROVIDERS, profile.name.lower())
    model_id = id_of(model) if has_provider else model
    headers = profile_headers(profile, env)
    return Endpoint(model, model_id, url, wire, context_tokens, key_env, key, headers)


def _provider(profile: Profile, model: str, env: Mapping[str, str]) -> Provider:
    """Return the model's provider, with any URL from the profile or the environment applied."""
    name = _provider_name(model)
    known = PROVIDERS.get(name)
    url = profile.url
    if known and not url:
        url = _url_override(name, env)
    if url:
        provider = known or Provider(url)
        # Most hosts that stand in for OpenAI serve only Chat Completions.
        wire = "chat" if provider.wire == "responses" else provider.wire
        # A provider's key never goes to a profile's own host unless the profile names it.
        return replace(provider, url=url, wire=wire, keys=() if profile.url else provider.keys)
    if not known:
        raise FaultError(
            "launch",
            f"The model '{model}' names no known provider. Write it as PROVIDER/ID, or give the "
            f"profile its host's URL as `command`. {suggest(name, PROVIDERS)}",
        )
    return known


def _provider_name(model: str) -> str:
    """Return the provider in `provider/id`, in lower case, or "" if there is none."""
    return (provider_of(model) or "").lower()


def _url_override(name: str, env: Mapping[str, str]) -> str:
    """Return the provider's URL from $NAME_BASE_URL, or "" if that is not set."""
    return env.get(f"{name.upper()}_BASE_URL", "").strip()

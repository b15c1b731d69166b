"""Which endpoint an agent is told to take its model from."""

from collections.abc import Mapping

from bandit_py.core.config.model_names import ollama_url, provider_of
from bandit_py.core.config.profile import Profile
from bandit_py.harness.hosted.http_common import headers_of, key_of
from bandit_py.harness.launch import expand
from bandit_py.harness.streams.json_lines import Event


def gateway_of(profile: Profile, model: str | None, env: Mapping[str, str]) -> Event | None:
    """A provider's own gateway gets none of the keys of the profile's."""
    served = profile.providers.get(provider_of(model) or "")
    if served and served.gateway:
        profile = profile.model_copy(update={"gateway": served.gateway, "key_env": None})
    key = key_of(profile, env)
    if not profile.gateway:
        return None
    headers = headers_of(profile, env)
    if key and not {"authorization", "x-api-key"} & {name.lower() for name in headers}:
        headers |= {"x-api-key": key, "Authorization": f"Bearer {key}"}
    url = expand(profile.gateway.base_url, env, {"ollama": ollama_url(env)})
    return {"baseUrl": url.rstrip("/"), "headers": headers}

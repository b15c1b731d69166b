"""Which endpoint an agent is told to take its model from."""

from collections.abc import Mapping

from bandit_py.core.config.model_names import ollama_url, provider_of
from bandit_py.core.config.profile import Profile
from bandit_py.harness.hosted.http_common import gateway_headers, profile_key
from bandit_py.harness.launch import expand_variables
from bandit_py.harness.streams.json_lines import Event


def gateway_of(profile: Profile, model: str | None, env: Mapping[str, str]) -> Event | None:
    """Return the `baseUrl` and `headers` through which the agent is to reach `model`, or None.

    A provider's own gateway gets none of the keys of the profile's.
    """
    provider_mode = profile.providers.get(provider_of(model) or "")
    gateway = profile.gateway
    key = None
    if provider_mode and provider_mode.gateway:
        gateway = provider_mode.gateway
    else:
        key = profile_key(profile, env)
    if gateway is None:
        return None
    headers = gateway_headers(gateway, env)
    if key and not {"authorization", "x-api-key"} & {name.lower() for name in headers}:
        headers |= {"x-api-key": key, "Authorization": f"Bearer {key}"}
    url = expand_variables(gateway.base_url, env, {"ollama": ollama_url(env)})
    return {"baseUrl": url.rstrip("/"), "headers": headers}

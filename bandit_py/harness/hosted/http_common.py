"""What the harnesses that talk HTTP have in common: keys, headers and the reading of errors."""

import base64
import logging
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from bandit_py.core.config.profile import Gateway, Profile
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.harness.launch import expand_variables
from bandit_py.harness.provider_errors import classify_error

_log = logging.getLogger(__name__)

MAX_ERROR_LENGTH = 500
MAX_PORT = 65535
VARIABLE = re.compile(r"\$\{(\w+)\}")
URL_LOGIN = re.compile(r"(?<=://)([^/?]*)@")
# Headers and parameters whose values would be cut out of innocent text, as `application/json`.
NOT_A_KEY = re.compile(r"accept|content-type|user-agent|referer|title|version|beta", re.IGNORECASE)


def profile_key(profile: Profile, env: Mapping[str, str]) -> str | None:
    """Return the key in the variable that the profile's `key_env` names, or None if it names none.

    Raises FaultError if that variable is not set.
    """
    if profile.key_env and not env.get(profile.key_env):
        raise FaultError(
            "auth", f"The profile '{profile.name}' needs ${profile.key_env}. Export it."
        )
    return env[profile.key_env].strip() if profile.key_env else None


def key_names(profile: Profile) -> set[str]:
    """Return the names of the variables that the profile takes its host's keys from."""
    return {
        profile.key_env or "",
        *VARIABLE.findall(" ".join(_possible_keys(profile, {}).values())),
    }


def profile_secrets(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """Return the profile's own secrets, for `Secrets` to redact, whatever their names are."""
    sent = _possible_keys(profile, env)
    keys = {f"{name}_KEY": value.rpartition(" ")[2] for name, value in sent.items()}
    keys |= {f"{name}_KEY": env[name].strip() for name in key_names(profile) if name in env}
    if login := sent.get("login") or env.get(profile.key_env or "", "").strip():
        token = basic_token(login if ":" in login else f"{login}:")
        keys |= {"HOST_PASSWORD": login.partition(":")[2], "HOST_TOKEN": token}
    modes = (profile.edit, profile.read_only, *profile.providers.values())
    for changes in (profile.default_env, profile.env, *(mode.env for mode in modes)):
        keys |= {name: _fill(value, env) for name, value in changes.items()}
    return keys


def basic_token(login: str) -> str:
    """Return `user:password` in base64, as HTTP Basic authentication sends it."""
    return base64.b64encode(login.encode(errors="replace")).decode()


def is_local(url: str) -> bool:
    """Tell whether the URL's host is this machine.

    No proxy is used for such a host: it would get the key, and reach another machine.
    """
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def without_login(url: str) -> str:
    """Return the URL without its login and query, which may be keys, so that it can be shown."""
    return URL_LOGIN.sub("", url).partition("?")[0] if "://" in url else url


def _possible_keys(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """Return those of the profile's headers, URL parameters and URL `login` that may be keys."""
    gateway = profile.gateway
    gateway_url = gateway.base_url if gateway else ""
    url = _fill(profile.url or gateway_url, env)
    written = dict(parse_qsl(url.partition("?")[2].replace("+", "%2B")))
    if gateway:
        written |= gateway.headers
    if login := URL_LOGIN.search(url):
        written["login"] = unquote(login[1])
    return {
        name: _fill(value, env) for name, value in written.items() if not NOT_A_KEY.search(name)
    }


def _fill(text: str, env: Mapping[str, str]) -> str:
    """Replace each `${NAME}` with its value in `env`, leaving those that are not set."""
    return VARIABLE.sub(lambda found: env.get(found[1], found[0]).strip(), text)


def profile_headers(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """Return the HTTP headers that the profile sets, with their variables filled in."""
    return gateway_headers(profile.gateway, env) if profile.gateway else {}


def gateway_headers(gateway: Gateway, env: Mapping[str, str]) -> dict[str, str]:
    """Return the gateway's headers, filled in. Raises FaultError if one cannot be sent."""
    headers = {
        name: expand_variables(value, env).strip() for name, value in gateway.headers.items()
    }
    for name, value in headers.items():
        if not (f"{name}{value}".isascii() and f"{name}{value}".isprintable()):
            raise FaultError("launch", f"The header {name!a} is not one line of ASCII. Fix it.")
    return headers


def http_fault(status: int, message: str, headers: Mapping[str, str]) -> Fault:
    """Return the fault for an HTTP error, with the reset time from its Retry-After header.

    Any other status than a refused key, a limit or a server's failure is a `crash`.
    """
    return classify_error(
        f"{message} (status {status})", status, _retry_time(headers.get("retry-after"))
    )


def _retry_time(header: str | None) -> float | None:
    """Return the timestamp that a Retry-After header gives, or None.

    It holds a number of seconds, or a date: RFC 9110, section 10.2.3.
    """
    if header and header.strip().isdecimal():
        return time.time() + int(header.strip()[:9])
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(header or "").timestamp()
    return None


async def log_response(response: Any) -> None:
    """Write the method, host and status of an httpx or httpx2 response to the debug log.

    The rest of the URL and the headers stay out, since they may hold keys.
    """
    request = response.request
    _log.debug("HTTP %s %s: %d", request.method, request.url.host, response.status_code)

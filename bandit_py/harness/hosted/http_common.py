"""What the harnesses that talk HTTP have in common: keys, headers and the reading of errors."""

import base64
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import parse_qsl, unquote, urlsplit

from bandit_py.core.config.profile import Profile
from bandit_py.core.events.faults import Fault, FaultError
from bandit_py.harness.launch import expand
from bandit_py.harness.provider_errors import classify

MAX_ERROR_LENGTH = 500
MAX_PORT = 65535
VARIABLE = re.compile(r"\$\{(\w+)\}")
URL_LOGIN = re.compile(r"(?<=://)([^/?]*)@")
# Headers and parameters whose values would be cut out of innocent text, as `application/json`.
NO_KEY = re.compile(r"accept|content-type|user-agent|referer|title|version|beta", re.IGNORECASE)


def key_of(profile: Profile, env: Mapping[str, str]) -> str | None:
    if profile.key_env and not env.get(profile.key_env):
        raise FaultError(
            "auth", f"The profile '{profile.name}' needs ${profile.key_env}. Export it."
        )
    return env[profile.key_env].strip() if profile.key_env else None


def key_names(profile: Profile) -> set[str]:
    """The variables that the profile takes its host's keys from."""
    return {profile.key_env or "", *VARIABLE.findall(" ".join(_sent(profile, {}).values()))}


def keys_of(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """The profile's own secrets, for `Secrets`, whatever their variables are called."""
    sent = _sent(profile, env)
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
    return base64.b64encode(login.encode(errors="replace")).decode()


def is_local(url: str) -> bool:
    """No proxy is asked for such a host: it would get the key, and reach another machine."""
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def without_login(url: str) -> str:
    """For showing: a URL's login and query may be keys."""
    return URL_LOGIN.sub("", url).partition("?")[0] if "://" in url else url


def _sent(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """The profile's headers, and its URL's query and `login`, where these may be keys."""
    gateway = profile.gateway
    url = _fill(profile.url or (gateway.base_url if gateway else ""), env)
    written = dict(parse_qsl(url.partition("?")[2].replace("+", "%2B")))
    written |= gateway.headers if gateway else {}
    if login := URL_LOGIN.search(url):
        written["login"] = unquote(login[1])
    return {name: _fill(to, env) for name, to in written.items() if not NO_KEY.search(name)}


def _fill(text: str, env: Mapping[str, str]) -> str:
    return VARIABLE.sub(lambda found: env.get(found[1], found[0]).strip(), text)


def headers_of(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    written = profile.gateway.headers if profile.gateway else {}
    headers = {name: expand(value, env).strip() for name, value in written.items()}
    for name, value in headers.items():
        if not (f"{name}{value}".isascii() and f"{name}{value}".isprintable()):
            raise FaultError("launch", f"The header {name!a} is not one line of ASCII. Fix it.")
    return headers


def http_fault(status: int, message: str, headers: Mapping[str, str]) -> Fault:
    """Any other status than a refused key, a limit or a server's failure is a `crash`."""
    return classify(f"{message} (status {status})", status, _retry_time(headers.get("retry-after")))


def _retry_time(header: str | None) -> float | None:
    """RFC 9110, section 10.2.3: a number of seconds, or a date."""
    if header and header.strip().isdecimal():
        return time.time() + int(header.strip()[:9])
    with suppress(ValueError, TypeError):
        return parsedate_to_datetime(header or "").timestamp()
    return None

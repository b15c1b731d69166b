"""What the harnesses that talk HTTP have in common: keys, headers and the reading of errors."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from bandit_py.core.faults import Fault, FaultError
from bandit_py.core.profile import Profile
from bandit_py.harness.failures import classify
from bandit_py.harness.launch import expand


def key_of(profile: Profile, env: Mapping[str, str]) -> str | None:
    if profile.key_env and not env.get(profile.key_env):
        raise FaultError(
            "auth", f"The profile '{profile.name}' needs ${profile.key_env}. Export it."
        )
    return env[profile.key_env].strip() if profile.key_env else None


def keys_of(profile: Profile, env: Mapping[str, str]) -> dict[str, str]:
    """The profile's own secrets, for `Secrets`, whatever their variables are called."""
    headers = profile.gateway.headers if profile.gateway else {}
    names = {profile.key_env or "", *re.findall(r"\$\{(\w+)\}", " ".join(headers.values()))}
    named = {f"{name}_KEY": env[name].strip() for name in names if name in env}
    typed = {f"{name}_KEY": value.rpartition(" ")[2] for name, value in headers.items()}
    return typed | named | profile.env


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

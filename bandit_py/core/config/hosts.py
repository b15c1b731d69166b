"""The entries of `sandbox_network`: a host name or address, with an optional `*.` and port."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

MAX_PORT = 65535
LOOPBACK = ("localhost", "127.0.0.1")
_DEFAULT_PORTS = {"http": 80, "https": 443}
_ENTRY = re.compile(
    r"(?P<name>(\*\.(?=.*\.))?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(:(?P<port>[1-9][0-9]*))?"
)
_URL = re.compile(r"https?://[^\s\"',|]+", re.IGNORECASE)


def _read_entry(text: str) -> str:
    """Return the entry in lower case, or raise ValueError if it names no host."""
    entry = text.strip().lower()
    found = _ENTRY.fullmatch(entry)
    if not found or int(found["port"] or 0) > MAX_PORT:
        raise ValueError(
            f"'{text}' is not a host. Write it as in example.com, *.example.com or localhost:5432"
        )
    if found["name"] in LOOPBACK and not found["port"]:
        raise ValueError(f"'{text}' needs a port, as in {entry}:5432")
    return entry


Host = Annotated[str, AfterValidator(_read_entry)]


def hosts_in(texts: Iterable[str]) -> Iterator[str]:
    """Yield an entry for the host and port of each web address in the texts."""
    for address in _URL.findall(" ".join(texts)):
        with suppress(ValueError):
            url = urlsplit(address)
            name = url.hostname or ""
            name = f"[{name}]" if ":" in name else name
            yield _read_entry(f"{name}:{url.port or _DEFAULT_PORTS[url.scheme]}")


def is_listed(host: str, entries: Iterable[str]) -> bool:
    """Tell whether an entry covers `host`, which is written as `name:port`."""
    name = host.rpartition(":")[0]
    return any(
        spelling == entry or (entry.startswith("*.") and spelling.endswith(entry[1:]))
        for entry in entries
        for spelling in (host, name)
    )


def loopback_ports(entries: Iterable[str]) -> list[int]:
    """Return the ports of this machine's loopback that the entries name."""
    parts = (entry.partition(":") for entry in entries)
    return sorted({int(port) for name, _, port in parts if name in LOOPBACK and port})


def describe_refusal(hosts: Iterable[str]) -> str:
    """Return sentences that name the refused hosts and say how to allow them."""
    return f"The sandbox refused {', '.join(hosts)}. To allow a host, add it to `sandbox_network`."

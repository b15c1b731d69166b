"""Gets a web page without letting a redirect or a changing name lead to a private address."""

import asyncio
import logging
import socket
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx

from bandit_py.core.config.hosts import describe_refusal
from bandit_py.harness.api.tools.tool import ToolError
from bandit_py.harness.hosted.http_common import MAX_PORT
from bandit_py.harness.hosted.waiting import trusted_certificates

_log = logging.getLogger(__name__)

MAX_REDIRECTS = 5
MAX_PAGE_BYTES = 2_000_000
CONNECT_SECONDS = 10
GLOBAL_UNICAST = ip_network("2000::/3")
NAT64 = ip_network("64:ff9b::/96")
# Older Pythons call parts of the first global. The second is Azure's host agent.
NOT_PUBLIC = ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32")

Resolve = Callable[[str], Awaitable[list[str]]]


@dataclass(frozen=True)
class WebPage:
    """A fetched page, with the URL at which its redirects ended."""

    url: str
    status: int
    media_type: str
    text: str


def is_public(address: str) -> bool:
    """Tell whether the IP address is on the public internet.

    An IPv6 address that wraps an IPv4 address is judged by that one.
    """
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        if ip in NAT64:
            return is_public(str(IPv4Address(ip.packed[-4:])))
        if wrapped := ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(wrapped))
        return ip in GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in NOT_PUBLIC)


async def look_up(host: str) -> list[str]:
    """Return the IP addresses of a host name."""
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def fetch(
    target: str,
    may_reach: Callable[[str], bool],
    resolve: Resolve = look_up,
    admit_host: Callable[[str], bool] = lambda _host: True,
) -> WebPage:
    """GET the URL, following redirects, and return the page as text.

    Raises ToolError if `admit_host` refuses a host on the way, or `may_reach` any of its addresses.
    """
    url = httpx.URL(target)
    for _ in range(MAX_REDIRECTS + 1):
        if url.scheme not in ("http", "https") or not url.host or url.userinfo:
            raise ToolError("Only http and https URLs without a password can be fetched.")
        if not 0 <= (url.port or 0) <= MAX_PORT:
            raise ToolError(f"There is no port {url.port}.")
        require_admitted(url, admit_host)
        addresses = await resolve(url.raw_host.decode())
        if not all(map(may_reach, addresses)):
            raise ToolError(f"{url.host} is a private address, and `fetch_private` is off.")
        # A transport alone follows no redirect, keeps no cookie and asks no proxy.
        async with httpx.AsyncHTTPTransport(verify=trusted_certificates()) as transport:
            response = await _get(transport, url, addresses)
            _log.debug("HTTP GET %s: %d", url.host, response.status_code)
            if not response.has_redirect_location:
                return await _read(url, response)
        url = url.join(response.headers["location"])
    raise ToolError(f"It redirects more than {MAX_REDIRECTS} times.")


def require_admitted(url: httpx.URL, admit_host: Callable[[str], bool]) -> None:
    """Raise ToolError if `sandbox_network` does not allow the URL's host."""
    port = url.port or (443 if url.scheme == "https" else 80)
    name = url.copy_with(port=None).netloc.decode()
    if not admit_host(f"{name}:{port}"):
        raise ToolError(describe_refusal([f"{name}:{port}"]))


async def _get(
    transport: httpx.AsyncHTTPTransport, url: httpx.URL, addresses: list[str]
) -> httpx.Response:
    """Send the GET to the first of the checked `addresses` that accepts a connection.

    The name is not looked up a second time, since the answer could change.
    """
    request = httpx.Request(
        "GET",
        url.copy_with(host=addresses[0]),
        # Uncompressed, so that the limit on bytes is a limit on memory.
        headers={
            "host": url.netloc.decode(),
            "accept-encoding": "identity",
            "user-agent": "factory",
        },
        extensions={"sni_hostname": url.raw_host.decode(), "timeout": {"connect": CONNECT_SECONDS}},
    )
    try:
        return await transport.handle_async_request(request)
    except (httpx.ConnectError, httpx.ConnectTimeout):
        if len(addresses) == 1:
            raise
    return await _get(transport, url, addresses[1:])


async def _read(url: httpx.URL, response: httpx.Response) -> WebPage:
    """Read the body up to the size limit, as a page. Raises ToolError if it is not text."""
    content = bytearray()
    async for chunk in response.aiter_raw():
        content += chunk
        if len(content) >= MAX_PAGE_BYTES:
            break
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    text = content[:MAX_PAGE_BYTES].decode(response.encoding or "utf-8", errors="replace")
    if "\0" in text:
        raise ToolError(f"It is not text ({media_type}).")
    return WebPage(str(url), response.status_code, media_type, text)

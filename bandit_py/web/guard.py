"""Keeps every other page in the browser, and every other host name, away from the page."""

import re
import secrets
from dataclasses import dataclass

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler

from bandit_py.core.errors import FactoryError

LOOPBACK = "127.0.0.1"
SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_HOST_NAME = re.compile(r"[a-z0-9]([a-z0-9._-]*[a-z0-9])?")


@dataclass(frozen=True)
class AccessGuard:
    """What a request must know and name to be let in."""

    secret: str
    port: int
    allowed_hosts: tuple[str, ...]  # The names of a private network's proxy.

    @property
    def addresses(self) -> list[str]:
        """Return the page's address on loopback, and then behind each proxy."""
        origins = [f"http://{LOOPBACK}:{self.port}", *self._proxy_origins]
        return [f"{origin}/{self.secret}/" for origin in origins]

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuse a request that lacks the secret, or has another Host or Origin."""
        given = request.path.strip("/").partition("/")[0].encode(errors="replace")
        has_secret = secrets.compare_digest(given, self.secret.encode())
        if not (has_secret and self._is_own_host(request) and self._is_own_origin(request)):
            raise web.HTTPForbidden(text="Open the address that `factory watch --web` printed.")
        return await handler(request)

    @property
    def _proxy_origins(self) -> list[str]:
        """Return the origin of the page behind each proxy."""
        return [f"https://{name}" for name in self.allowed_hosts]

    def _is_own_host(self, request: web.Request) -> bool:
        """Tell whether the Host is ours. That stops a domain which points at loopback."""
        host = request.host.lower()
        is_loopback = host in (f"{LOOPBACK}:{self.port}", f"localhost:{self.port}")
        return is_loopback or host.partition(":")[0] in self.allowed_hosts

    def _is_own_origin(self, request: web.Request) -> bool:
        """Tell whether our own page sent it. That stops another site which has the secret."""
        origin = request.headers.get(hdrs.ORIGIN)
        if origin is None:
            # A browser names the origin of every request that can change something.
            is_socket = hdrs.UPGRADE in request.headers or request.path.endswith("/ws")
            return request.method in (hdrs.METH_GET, hdrs.METH_HEAD) and not is_socket
        host = request.host.lower()
        return origin.lower() in (f"http://{host}", f"https://{host}", *self._proxy_origins)


async def add_security_headers(request: web.Request, response: web.StreamResponse) -> None:
    """Give the response each security header that it does not set itself."""
    for name, value in SECURITY_HEADERS.items():
        response.headers.setdefault(name, value)


def host_name(typed: str) -> str:
    """Return a name given with `--allow-host` in lower case, or raise if it is not one."""
    name = typed.strip().lower()
    if not _HOST_NAME.fullmatch(name):
        raise FactoryError(
            f"--allow-host takes one host name, such as laptop.example.ts.net, and got '{typed}'. "
            "Leave out the scheme, port, path and wildcards."
        )
    return name

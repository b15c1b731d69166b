"""Serves the dashboard to a browser on this machine, and to no other page in that browser."""

import secrets
import shlex
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from textual_serve.server import Server

from bandit_py.core.errors import FactoryError
from bandit_py.core.self_command import factory_argv

LOOPBACK = "127.0.0.1"
MAX_SESSIONS = 16
PAGE = Path(__file__).with_name("web.html")
HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


def serve(port: int, flags: Sequence[str], announce: Callable[[str], None]) -> None:
    """Serve the dashboard on loopback until Ctrl+C, and pass its secret address to `announce`.

    Each browser tab gets a `factory watch` process of its own, started with `flags`.
    """
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise FactoryError(f"Cannot use port {port}: {error.strerror}. Try --port 0.") from None
    port = listener.getsockname()[1]
    secret = secrets.token_urlsafe(24)
    command = shlex.join(["exec", *factory_argv("watch", *flags)])
    app = _application(Server(command), port, secret)
    address = f"http://{LOOPBACK}:{port}/{secret}/"
    web.run_app(app, sock=listener, shutdown_timeout=1, print=lambda _: announce(address))


def _application(server: Server, port: int, secret: str) -> web.Application:
    """Build the web app that serves the page, its files and its WebSocket under the secret path."""
    hosts = (f"{LOOPBACK}:{port}", f"localhost:{port}")
    sessions: set[int] = set()

    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        """Refuse a request that lacks the secret, or has another Host or Origin."""
        # Host stops a domain that points at loopback. Origin stops another site with the secret.
        own = f"http://{request.host}"
        origin = request.headers.get("Origin", None if request.path.endswith("/ws") else own)
        given = request.path.strip("/").partition("/")[0].encode(errors="replace")
        is_ours = request.host in hosts and origin == own
        if not (secrets.compare_digest(given, secret.encode()) and is_ours):
            raise web.HTTPForbidden(text="Open the address that `factory watch --web` printed.")
        return await handler(request)

    async def page(request: web.Request) -> web.Response:
        """Return the HTML page that shows the terminal."""
        return web.Response(text=PAGE.read_text(), content_type="text/html", headers=HEADERS)

    async def session(request: web.Request) -> web.StreamResponse:
        """Run one tab's dashboard over a WebSocket, unless too many tabs are open."""
        if len(sessions) >= MAX_SESSIONS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_SESSIONS} tabs are open. Close one.")
        sessions.add(id(request))
        try:
            return await server.handle_websocket(request)
        finally:
            sessions.discard(id(request))

    app = web.Application(middlewares=[guard])
    app.router.add_get("/{secret}/", page)
    app.router.add_get("/{secret}/ws", session)
    app.router.add_static(f"/{secret}/static", server.statics_path)
    return app

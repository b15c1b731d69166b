"""The terminal dashboard, drawn in the browser."""

import shlex

from aiohttp import web
from textual_serve.server import Server

from bandit_py.core.self_command import factory_argv
from bandit_py.web.rendering import render

MAX_SESSIONS = 16
# The terminal's library writes its styles into the page. Text reaches it only as terminal cells.
POLICY = "default-src 'self' 'unsafe-inline' data:; frame-ancestors 'none'"


def routes(is_light: bool) -> list[web.AbstractRouteDef]:
    """Return the routes of the terminal's page, its files and its WebSocket.

    Each tab gets a `factory watch` process of its own.
    """
    flags = ["--light"] if is_light else []
    server = Server(shlex.join(["exec", *factory_argv("watch", *flags)]))
    sessions: set[int] = set()

    async def page(request: web.Request) -> web.Response:
        """Return the HTML page that shows the terminal."""
        headers = {"Content-Security-Policy": POLICY}
        return web.Response(text=render("terminal.html"), content_type="text/html", headers=headers)

    async def session(request: web.Request) -> web.StreamResponse:
        """Run one tab's dashboard over a WebSocket, unless too many tabs are open."""
        if len(sessions) >= MAX_SESSIONS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_SESSIONS} tabs are open. Close one.")
        sessions.add(id(request))
        try:
            return await server.handle_websocket(request)
        finally:
            sessions.discard(id(request))

    return [
        web.get("/terminal", page),
        web.get("/ws", session),
        web.static("/static", server.statics_path),
    ]

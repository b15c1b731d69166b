"""Serves the page on loopback, under a secret address."""

import secrets
import socket
from collections.abc import Callable, Sequence

from aiohttp import web

from bandit_py.actions.factory import Factory, Warn
from bandit_py.core.errors import FactoryError
from bandit_py.web import terminal
from bandit_py.web.chats import Chats
from bandit_py.web.guard import LOOPBACK, AccessGuard, add_security_headers, host_name
from bandit_py.web.live import LiveUpdates
from bandit_py.web.pages import (
    board,
    card,
    card_form,
    chat,
    diff,
    follow_ups,
    inbox,
    plots,
    steering,
)
from bandit_py.web.rendering import ASSETS
from bandit_py.web.routing import SERVER, ServerState

MAX_FORM_BYTES = 16 * 1024 * 1024  # The largest card fits, even with every character escaped.
PAGES = (inbox, board, card, diff, steering, card_form, chat, follow_ups, plots)


def serve(
    factory: Factory,
    port: int,
    allowed_hosts: Sequence[str],
    is_light: bool,
    announce: Callable[[list[str]], None],
    warn: Warn,
) -> None:
    """Serve the page until Ctrl+C. `announce` gets its addresses, the one on loopback first."""
    names = tuple(map(host_name, allowed_hosts))
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise FactoryError(f"Cannot use port {port}: {error.strerror}. Try --port 0.") from None
    guard = AccessGuard(secrets.token_urlsafe(24), listener.getsockname()[1], names)
    updates = LiveUpdates(factory, warn)
    chats = Chats(factory, updates.announce_change, warn)
    server = ServerState(factory, f"/{guard.secret}/", is_light, updates, chats, warn)
    web.run_app(
        _application(server, guard),
        sock=listener,
        shutdown_timeout=1,
        print=lambda _: announce(guard.addresses),
    )


def _application(server: ServerState, guard: AccessGuard) -> web.Application:
    """Build the application: the pages, their files, the live updates and the terminal view."""
    inner = web.Application()
    inner[SERVER] = server
    inner.cleanup_ctx.extend([server.updates.running, server.chats.running])
    inner.add_routes([web.get("/live", server.updates.connect), web.static("/assets", ASSETS)])
    inner.add_routes(terminal.routes(server.is_light))
    for page in PAGES:
        inner.add_routes(page.ROUTES)
    outer = web.Application(middlewares=[guard.check], client_max_size=MAX_FORM_BYTES)
    outer.on_response_prepare.append(add_security_headers)
    outer.add_subapp(server.root, inner)
    return outer

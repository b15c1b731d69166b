"""Serves the page on loopback, under a secret address."""

import secrets
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

from aiohttp import web

from bandit_py.actions.factory import Factory, Warn
from bandit_py.core.errors import FactoryError
from bandit_py.web import terminal
from bandit_py.web.chats import Chats
from bandit_py.web.guard import LOOPBACK, Guard, add_security_headers, host_name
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
from bandit_py.web.routing import SITE, Site

ASSETS = Path(__file__).with_name("assets")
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
    guard = Guard(secrets.token_urlsafe(24), listener.getsockname()[1], names)
    updates = LiveUpdates(factory, warn)
    chats = Chats(factory, updates.announce_change, warn)
    site = Site(factory, f"/{guard.secret}/", is_light, updates, chats, warn)
    web.run_app(
        _application(site, guard),
        sock=listener,
        shutdown_timeout=1,
        print=lambda _: announce(guard.addresses),
    )


def _application(site: Site, guard: Guard) -> web.Application:
    """Build the application: the pages, their files, the live updates and the terminal view."""
    inner = web.Application()
    inner[SITE] = site
    inner.cleanup_ctx.extend([site.updates.running, site.chats.running])
    inner.add_routes([web.get("/live", site.updates.connect), web.static("/assets", ASSETS)])
    inner.add_routes(terminal.routes(site.is_light))
    for page in PAGES:
        inner.add_routes(page.ROUTES)
    outer = web.Application(middlewares=[guard.check], client_max_size=MAX_FORM_BYTES)
    outer.on_response_prepare.append(add_security_headers)
    outer.add_subapp(site.root, inner)
    return outer

"""Turns plain functions into the handlers of pages and of forms.

Each runs on a thread with a `Factory` of its own, since an action may wait for git or a lock.
"""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from typing import TypeVar

from aiohttp import web

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.everyday.watch import READ_ERRORS
from bandit_py.actions.factory import Factory, Warn, factory_at
from bandit_py.actions.inspect.review_order import review_neighbours
from bandit_py.web.chats import Chats
from bandit_py.web.live import LiveUpdates
from bandit_py.web.rendering import render

CARD = "/cards/{card:[0-9]{1,9}}"  # The start of each address that is about one card.
ATTEMPT = CARD + "/attempts/{attempt:[0-9]{1,9}}"
NO_DAEMON = "No daemon runs yet: press Start."

T = TypeVar("T")


@dataclass(frozen=True)
class ServerState:
    """What all requests share."""

    factory: Factory  # Only its paths are shared. A store belongs to one thread.
    root: str  # The path of the inbox, which holds the secret and ends with a slash.
    is_light: bool
    updates: LiveUpdates
    chats: Chats
    warn: Warn


SERVER = web.AppKey("server", ServerState)


@dataclass(frozen=True)
class Visit:
    """One request, as a page or a form's action needs it."""

    server: ServerState
    factory: Factory
    fields: Mapping[str, str]  # From the query, the posted form and the path.
    is_update: bool  # An open tab asks for the page again, and keeps its `data-version` parts.

    @property
    def number(self) -> int:
        """Return the number of the card in the address."""
        return int(self.fields["card"])

    @property
    def snapshot(self) -> DashboardSnapshot:
        """Return the open and the latest cards, at most a moment behind the log."""
        return self.server.updates.snapshot

    def html(self, template: str, **values: object) -> web.Response:
        """Return a template that extends `layout.html`, filled with the values."""
        text = render(
            template,
            root=self.server.root,
            project_name=self.factory.project.root.name,
            is_light=self.server.is_light,
            is_update=self.is_update,
            snapshot=self.snapshot,
            review_neighbours=partial(review_neighbours, self.factory),
            **values,
        )
        return web.Response(text=text, content_type="text/html")


@dataclass(frozen=True)
class Outcome:
    """What a form's action did."""

    message: str
    next_page: str | None = None  # A path below the root. With None the tab stays where it is.


def page(path: str, show: Callable[[Visit], web.Response]) -> web.RouteDef:
    """Return the route of a page. An expected error is shown as a page too."""

    def show_or_explain(visit: Visit) -> web.Response:
        """Return the page, or one that says why it cannot be shown."""
        try:
            return show(visit)
        except READ_ERRORS as error:
            response = visit.html("error.html", message=str(error))
            response.set_status(HTTPStatus.NOT_FOUND)
            return response

    async def handle(request: web.Request) -> web.Response:
        """Answer a request for the page."""
        return await _on_thread(show_or_explain, request, {}, request.app[SERVER].warn)

    return web.get(path, handle)


def action(path: str, act: Callable[[Visit], Outcome]) -> web.RouteDef:
    """Return the route that a form posts to. `assets/forms.js` shows its outcome or its error."""

    async def handle(request: web.Request) -> web.Response:
        """Answer a posted form."""
        posted = await request.post()
        # A browser may send each line break as CRLF.
        form = {
            name: value.replace("\r\n", "\n")
            for name, value in posted.items()
            if isinstance(value, str)
        }
        warnings: list[str] = []
        try:
            outcome = await _on_thread(act, request, form, warnings.append)
        except READ_ERRORS as error:
            return web.Response(text=str(error), status=HTTPStatus.BAD_REQUEST)
        server = request.app[SERVER]
        server.updates.watcher.refresh_now()
        address = None if outcome.next_page is None else server.root + outcome.next_page
        message = "\nWarning: ".join([outcome.message, *warnings])
        return web.json_response({"message": message, "next": address})

    return web.post(path, handle)


async def _on_thread(
    call: Callable[[Visit], T], request: web.Request, form: dict[str, str], warn: Warn
) -> T:
    """Call a page or an action on a thread, and return its result."""
    server = request.app[SERVER]
    fields = {**request.query, **form, **request.match_info}
    is_update = "X-Update" in request.headers

    def visit() -> T:
        """Open the factory for this one call."""
        factory = factory_at(server.factory.project, warn)
        with closing(factory.store):
            return call(Visit(server, factory, fields, is_update))

    return await asyncio.to_thread(visit)

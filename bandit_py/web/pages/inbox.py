"""The inbox: the story of the night."""

from aiohttp import web

from bandit_py.actions.inspect.report import report
from bandit_py.web.period import PERIODS, hours_of
from bandit_py.web.routing import Visit, page

MAX_ENTRIES = 50  # In one section, unless the address asks for all.


def show_inbox(visit: Visit) -> web.Response:
    """Return the story of the period in the address."""
    hours = hours_of(visit)
    return visit.html(
        "inbox.html",
        story=report(visit.factory, hours),
        hours=hours,
        periods=PERIODS,
        max_entries=None if "all" in visit.fields else MAX_ENTRIES,
    )


ROUTES = (page("/", show_inbox),)

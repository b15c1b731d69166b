"""The inbox: the story of the night."""

from aiohttp import web

from bandit_py.actions.inspect.report import MAX_FINISHED_CARDS, report
from bandit_py.core.cards.plans import plan_to_approve
from bandit_py.web.period import PERIODS, hours_of
from bandit_py.web.routing import Visit, page

MAX_ENTRIES = 50  # In one section, unless the address asks for all.


def show_inbox(visit: Visit) -> web.Response:
    """Return the story of the period in the address."""
    hours = hours_of(visit)
    wants_all = "all" in visit.fields
    story = report(visit.factory, hours, None if wants_all else MAX_FINISHED_CARDS)
    return visit.html(
        "inbox.html",
        story=story,
        with_plans={entry.id for entry in story.needs_you if plan_to_approve(entry.card)},
        hours=hours,
        periods=PERIODS,
        max_entries=None if wants_all else MAX_ENTRIES,
    )


# A copied address may have lost its last slash.
ROUTES = (page("/", show_inbox), page("", show_inbox))

"""Plots of cost, of the night's timeline and of the governor's beliefs."""

from aiohttp import web

from bandit_py.actions.inspect.plots import card_titles, read_activity
from bandit_py.core.describe.amounts import local_time
from bandit_py.core.state import DAY_HOURS
from bandit_py.web.period import PERIODS, hours_of
from bandit_py.web.plot_layout import COST_KINDS, cost_plot, curve, timeline_plot
from bandit_py.web.routing import Visit, page


def show_plots(visit: Visit) -> web.Response:
    """Return the plots of the last `hours`. `at` picks the hour or day of the timeline."""
    from bandit_py.actions.learn.governor import arm_beliefs, arm_views, pool_arms  # Slow: numpy.

    hours = hours_of(visit)
    activity = read_activity(visit.factory, hours)
    cost = cost_plot(activity, "hour" if hours <= DAY_HOURS else "day")
    at = visit.fields.get("at")
    picked = next((bar for bar in cost.bars if f"{bar.interval.start:.0f}" == at), None)
    if picked:
        timeline = timeline_plot(activity.runs, picked.interval.start, picked.interval.end)
    else:
        start = max(activity.since, activity.until - DAY_HOURS * 3600)
        timeline = timeline_plot(activity.runs, start, activity.until)
    arms = pool_arms(visit.snapshot.state)
    return visit.html(
        "plots.html",
        periods=PERIODS,
        hours=hours,
        address=f"{visit.server.root}plots?hours={hours:g}",
        timeline_hours=f"{min(hours, DAY_HOURS):g}",
        activity=activity,
        cost=cost,
        cost_kinds=COST_KINDS,
        picked=picked,
        timeline=timeline,
        titles=card_titles(visit.factory, {run.card for run in timeline.runs}) if timeline else {},
        arms=arms,
        arm_views=arm_views(arms),
        beliefs=arm_beliefs(arms),
        curve=curve,
        local_time=local_time,
    )


ROUTES = (page("/plots", show_plots),)

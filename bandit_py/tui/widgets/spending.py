"""The top bar's account of what was spent, against the nearest budget."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.describe.amounts import format_dollars
from bandit_py.core.state import DAY_HOURS, hour_of
from bandit_py.core.usage import Usage
from bandit_py.tui.widgets.pager import Part
from bandit_py.tui.widgets.short_text import short_cost, short_count

NEARLY_SPENT_SHARE = 0.8  # From here on, the budget's bar is red.


class _BudgetUse(NamedTuple):
    """How much of a budget is used: as a share, and as the two texts to show."""

    share: float
    spent: str
    limit: str


def spending_parts(snapshot: DashboardSnapshot, now: float, cells: int) -> tuple[Part, ...]:
    """Return the last day's spending, or the use of the tightest budget with a bar `cells` wide."""
    settings = snapshot.state.settings
    total, day = _spent_in_all_and_in_a_day(snapshot, now)
    budgets = [
        *_budget_uses(total, settings.budget_usd, settings.budget_tokens, " in all"),
        *_budget_uses(day, settings.daily_budget_usd, settings.daily_budget_tokens, " a day"),
    ]
    if not budgets:
        # The state counts by the hour, so the period starts on one.
        start = time.localtime((hour_of(now) - DAY_HOURS + 1) * 3600)
        since = time.strftime(" since %a %H:%M ", start)
        spent = short_cost(day)
        return (spent, "bold") if spent else ("no cost", "quiet"), (since, "quiet")
    nearest = max(budgets)
    full = round(min(nearest.share, 1) * cells)
    return (
        (nearest.spent, "bold"),
        (nearest.limit, "quiet"),
        ("━" * full, "good" if nearest.share < NEARLY_SPENT_SHARE else "bad"),
        ("─" * (cells - full) + " ", "line"),
    )


def _spent_in_all_and_in_a_day(snapshot: DashboardSnapshot, now: float) -> tuple[Usage, Usage]:
    """Return the usage so far and that of the last 24 hours, both with the running turns'."""
    running = Usage()
    for card in snapshot.columns["in-progress"]:
        if card.running.progress:
            running += card.running.progress.usage
    state = snapshot.state
    recent = (used for hour, used in state.hourly.items() if hour > hour_of(now) - DAY_HOURS)
    return state.spent + running, sum(recent, running)


def _budget_uses(
    used: Usage, dollars: float | None, tokens: float | None, period: str
) -> Iterator[_BudgetUse]:
    """Yield how much is used of the limit in dollars and of that in tokens, where each is set."""
    if dollars is not None:
        spent = short_cost(used) if used.cost_usd else format_dollars(0)
        share = (used.cost_usd or 0) / dollars if dollars else 1
        yield _BudgetUse(share, spent, f" of ${dollars:,g}{period} ")
    if tokens is not None:
        share = used.tokens / tokens if tokens else 1
        yield _BudgetUse(share, short_count(used.tokens), f" of {short_count(tokens)} tok{period} ")

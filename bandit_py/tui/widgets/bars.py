"""The lines at the top and the bottom of every page."""

from collections.abc import Iterator
from typing import Any

from textual.screen import Screen

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.describe.events import describe_event, format_clock
from bandit_py.core.state import DAY_HOURS, hour_of
from bandit_py.core.text import one_line
from bandit_py.core.usage import Usage
from bandit_py.tui.widgets.pager import Part, Row, width_of
from bandit_py.tui.widgets.short_text import amount, cost

GAUGE_CELLS = 10
MAX_NOTICES = 3
NO_DAEMON = "No daemon runs, so nothing moves. Press s to start one."
ALWAYS_SHOWN = ("back", "close", "help", "quit")
# Where the bar is too short for all, the later ones go, and before them any that is not here.
KEY_ORDER = (
    *ALWAYS_SHOWN,
    *("start", "resume", "open", "tabs", "approve", "retry", "later", "save", "send", "role"),
    *("chat", "new", "edit", "filter", "cancel", "priority", "pause", "earlier"),
)


def top_bar(snapshot: DashboardSnapshot, name: str, now: float, width: int) -> Iterator[Row]:
    """What runs, what needs a person, and what it has cost."""
    daemon = ("● daemon", "good") if snapshot.daemon_runs else ("○ no daemon", "bad")
    daemon = ("‖ paused", "bold needs") if snapshot.state.pause and snapshot.daemon_runs else daemon
    running, waiting = len(snapshot.running), len(snapshot.columns["review"])
    gap = ("   " if width >= 100 else "  ", "")
    facts = [daemon, gap, (f"{running} running", "busy" if running else "quiet")]
    if waiting:
        facts += [gap, (f"◆ {waiting} need{'s' * (waiting == 1)} you", "bold needs")]
    money = _money(snapshot, now, GAUGE_CELLS if width >= 100 else GAUGE_CELLS // 2)
    room = max(2, width - width_of([*facts, *money]) - 16)
    brand = (" factory ", "bold ground on accent"), (f" {one_line(name, room)}", "bold"), gap
    yield Row((*brand, *facts), right=money)


def notices(snapshot: DashboardSnapshot, is_rewinding: bool, width: int) -> Iterator[Row]:
    if snapshot.present:
        yield from _scrubber(snapshot, snapshot.present.state.seq, width)
    elif is_rewinding:
        yield Row(((" Reading the log up to that event…", "person"),), fill="on tile")
    lines = [(snapshot.problem, "bold bad")] if snapshot.problem else []
    is_waiting = snapshot.columns["backlog"] or snapshot.columns["in-progress"]
    if is_waiting and not (snapshot.daemon_runs or snapshot.present):
        lines.append((NO_DAEMON, "needs"))
    lines += [(text, "needs") for text in snapshot.obstacles]
    for text, ink in lines[:MAX_NOTICES]:
        yield Row(((text, ink),), ((" ! ", f"bold {ink}"),), most=2, hangs=True)


def key_bar(screen: Screen[Any], width: int) -> Iterator[Row]:
    """The keys that apply now, as many as fit."""
    left: list[Part] = []
    right: list[Part] = []
    active = (each.binding for each in reversed(screen.active_bindings.values()))
    shown = {binding.description: binding for binding in active if binding.show}
    names = ["earlier"] * ("later" in shown) + [*KEY_ORDER, *reversed(shown)]
    for binding in (shown[name] for name in dict.fromkeys(names) if name in shown):
        click = f"@app.simulate_key('{binding.key}')"
        key = screen.app.get_key_display(binding)
        parts = [(f" {key}", f"bold accent {click}"), (f" {binding.description} ", click)]
        if width_of([*left, *right, *parts]) <= width:
            (right if binding.description in ALWAYS_SHOWN else left).extend(parts)
    yield Row(tuple(left), right=tuple(right))


def _money(snapshot: DashboardSnapshot, now: float, cells: int) -> tuple[Part, ...]:
    """Against the budget that is nearest to being spent."""
    state, settings = snapshot.state, snapshot.state.settings
    running = sum(
        (c.running.progress.usage for c in snapshot.columns["in-progress"] if c.running.progress),
        Usage(),
    )
    recent = (used for hour, used in state.hourly.items() if hour > hour_of(now) - DAY_HOURS)
    total, day = state.spent + running, sum(recent, running)
    budgets = []
    for used, dollars, tokens, span in (
        (total, settings.budget_usd, settings.budget_tokens, ""),
        (day, settings.daily_budget_usd, settings.daily_budget_tokens, " a day"),
    ):
        if dollars is not None:
            spent = cost(used) if used.cost_usd else "$0.00"
            share = (used.cost_usd or 0) / dollars if dollars else 1
            budgets.append((share, spent, f" of ${dollars:,g}{span} "))
        if tokens is not None:
            share = used.tokens / tokens if tokens else 1
            budgets.append((share, amount(used.tokens), f" of {amount(tokens)} tok{span} "))
    if not budgets:
        return ((cost(total), "bold"), (" spent " if cost(total) else "no cost reported ", "quiet"))
    share, spent, limit = max(budgets)
    full, ink = round(min(share, 1) * cells), "good" if share < 0.8 else "bad"
    return (
        (spent, "bold"),
        (limit, "quiet"),
        ("━" * full, ink),
        ("─" * (cells - full) + " ", "line"),
    )


def _scrubber(snapshot: DashboardSnapshot, last: int, width: int) -> Iterator[Row]:
    event, cells = snapshot.events[-1], max(2, width // 4)
    at = round((event.seq - 1) / max(1, last - 1) * (cells - 1))
    track = tuple(
        (
            "●" if n == at else "━" if n < at else "─",
            f"person @go_to({1 + round(n / (cells - 1) * (last - 1))})",
        )
        for n in range(cells)
    )
    card = f"#{number} " if (number := getattr(event, "card", None)) else ""
    where = (" PAST ", "bold reverse person"), (f" {event.seq:,}/{last:,} ", "bold person")
    what = (f"{format_clock(event.time)} ", "quiet"), (card + describe_event(event), "")
    yield Row(what, where, ((" ", ""), *track, (" ", "")), "on tile")

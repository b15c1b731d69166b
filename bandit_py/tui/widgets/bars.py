"""The lines at the top and the bottom of every page."""

from collections.abc import Iterator
from typing import Any

from textual.screen import Screen

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.describe.amounts import format_clock
from bandit_py.core.describe.events import describe_event
from bandit_py.core.text import one_line
from bandit_py.tui.widgets.pager import Part, Row, width_of
from bandit_py.tui.widgets.spending import spending_parts

BUDGET_BAR_CELLS = 10
MAX_NOTICES = 3
NO_DAEMON = "No daemon runs, so nothing moves. Press s to start one."
ALWAYS_SHOWN = ("back", "close", "help", "quit")
# The keys by importance. A short bar first drops those that are not listed, then the last ones.
KEY_ORDER = (
    *ALWAYS_SHOWN,
    "start",
    "resume",
    "open",
    "tabs",
    "choose",
    "accept",
    "dismiss",
    "approve",
    "answer",
    "retry",
    "report",
    "later",
    "save",
    "send",
    "role",
    "chat",
    "new",
    "edit",
    "filter",
    "cancel",
    "priority",
    "pause",
    "earlier",
)


def top_bar(snapshot: DashboardSnapshot, name: str, now: float, width: int) -> Iterator[Row]:
    """Yield the top row: the project, the daemon, what runs, what needs a person, and the cost."""
    if not snapshot.daemon_runs:
        daemon = ("○ no daemon", "bad")
    elif snapshot.state.pause:
        daemon = ("‖ paused", "bold needs")
    else:
        daemon = ("● daemon", "good")
    running = len(snapshot.running)
    waiting = len(snapshot.columns["review"])
    gap = ("   " if width >= 100 else "  ", "")
    facts = [daemon, gap, (f"{running} running", "busy" if running else "quiet")]
    if waiting:
        verb = "needs" if waiting == 1 else "need"
        facts += [gap, (f"◆ {waiting} {verb} you", "bold needs")]
    money = spending_parts(
        snapshot, now, BUDGET_BAR_CELLS if width >= 100 else BUDGET_BAR_CELLS // 2
    )
    room = max(2, width - width_of([*facts, *money]) - 13)
    brand = (" factory ", "bold background on accent"), (f" {one_line(name, room)}", "bold"), gap
    yield Row((*brand, *facts), right=money)


def notices(snapshot: DashboardSnapshot, is_rewinding: bool, width: int) -> Iterator[Row]:
    """Yield the rows under the top bar: the place in the past, and what keeps cards from moving."""
    if snapshot.present:
        yield from _past_bar(snapshot, snapshot.present.state.seq, width)
    elif is_rewinding:
        yield Row(((" Reading the log up to that event…", "person"),), fill="on tile")
    lines = [(snapshot.problem, "bold bad")] if snapshot.problem else []
    is_waiting = snapshot.columns["backlog"] or snapshot.columns["in-progress"]
    if is_waiting and not (snapshot.daemon_runs or snapshot.present):
        lines.append((NO_DAEMON, "needs"))
    lines += [(text, "needs") for text in snapshot.obstacles]
    for text, colour in lines[:MAX_NOTICES]:
        yield Row(((text, colour),), ((" ! ", f"bold {colour}"),), max_lines=2, hanging_indent=True)


def key_bar(screen: Screen[Any], width: int) -> Iterator[Row]:
    """Yield the bottom row: the keys that apply now, as many as fit."""
    left: list[Part] = []
    right: list[Part] = []
    active = (each.binding for each in reversed(screen.active_bindings.values()))
    shown = {binding.description: binding for binding in active if binding.show}
    names = [*KEY_ORDER, *reversed(shown)]
    if "later" in shown:  # The past is in view, so stepping through it matters most.
        names.insert(0, "earlier")
    for binding in (shown[name] for name in dict.fromkeys(names) if name in shown):
        click = f"@app.simulate_key('{binding.key}')"
        key = screen.app.get_key_display(binding)
        parts = [(f" {key}", f"bold accent {click}"), (f" {binding.description} ", click)]
        if width_of([*left, *right, *parts]) <= width:
            side = right if binding.description in ALWAYS_SHOWN else left
            side.extend(parts)
    yield Row(tuple(left), right=tuple(right))


def _past_bar(snapshot: DashboardSnapshot, last: int, width: int) -> Iterator[Row]:
    """Yield the row that names the past event in view, with a clickable slider over the log."""
    event = snapshot.events[-1]
    cells = max(2, width // 4)
    at = round((event.seq - 1) / max(1, last - 1) * (cells - 1))
    marks = "━" * at + "●" + "─" * (cells - at - 1)
    track = []
    for index, mark in enumerate(marks[:cells]):
        seq = 1 + round(index / (cells - 1) * (last - 1))
        track.append((mark, f"person @go_to({seq})"))
    number = getattr(event, "card", None)
    card = f"#{number} " if number else ""
    where = (" PAST ", "bold reverse person"), (f" {event.seq:,}/{last:,} ", "bold person")
    what = (f"{format_clock(event.time)} ", "quiet"), (card + describe_event(event), "")
    yield Row(what, where, ((" ", ""), *track, (" ", "")), "on tile")

"""What the governor believes of each arm and lever, and each measure over time."""

from collections.abc import Iterator, Sequence

from textual.app import ComposeResult

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.learn.governor import Posterior, arm_views, lever_posteriors, pool_arms
from bandit_py.core.ledger.describe import BARS
from bandit_py.core.ledger.state import MeasureState
from bandit_py.core.state import State
from bandit_py.core.text import count
from bandit_py.tui.pages.page import Page
from bandit_py.tui.widgets.pager import BLANK, Row, ScrollingPager, line, section

CHART_LINES, AXIS_CELLS, MAX_BAR_CELLS = 3, 12, 4
STATUS_INKS = {"established": "good", "corroborated": "good", "frozen": "bad", "dead": "needs"}


class GovernorLedgerPage(Page):
    DEFAULT_CSS = "#goal { padding: 0 1; }"

    def body(self) -> ComposeResult:
        yield ScrollingPager("goal")

    def draw(self, snapshot: DashboardSnapshot) -> None:
        self.pager("goal").show(lambda width: _rows(snapshot.state, width))


def _rows(state: State, width: int) -> Iterator[Row]:
    ledger, arms = state.ledger, arm_views(pool_arms(state))
    yield section("Actors", f"chance of success, with its 90% interval; lean {state.settings.lean}")
    for arm in arms:
        yield Row(((f" {arm.name}  ", "bold"), (arm.record, "quiet")))
        yield from (_posterior(stage, f"  {stage.label}") for stage in arm.tried)
    if not arms:
        yield line(" No pool is set. See: factory bandit", "quiet")
    yield BLANK
    yield section("Levers", f"chance that a pull pays; phase {ledger.phase}")
    for lever in lever_posteriors(state):
        bet = ledger.levers[lever.label]
        words = (f" {count(bet.pulls, 'pull')} ", "quiet"), _status(bet.status)
        yield _posterior(lever, lever.label)._replace(right=words)
    if not ledger.levers:
        yield line(" None yet. See: factory lever add --help", "quiet")
    yield BLANK
    yield section("Measures", "readings, oldest first")
    for gauge in ledger.measures.values():
        yield from _gauge(gauge, width)
    if not ledger.measures:
        yield line(" None yet. See: factory measure add --help", "quiet")


def _status(status: str) -> tuple[str, str]:
    return f"{status:<12}", STATUS_INKS.get(status, "quiet")


def _posterior(posterior: Posterior, label: str) -> Row:
    plot = ("0 ", "quiet"), (posterior.plot, "busy"), (" 1", "quiet")
    return Row(((f" {label:<13.13} ", ""), *plot, (posterior.figures, "")))


def _gauge(gauge: MeasureState, width: int) -> Iterator[Row]:
    measure, room = gauge.measure, max(width - AXIS_CELLS - 2, 1)
    values = [value for _, value in gauge.history][-room:]
    latest = f"{values[-1]:.6g}" if values else "no reading yet"
    about = f"  {measure.direction} is better, noise {gauge.noise:.2g}, source {measure.source}"
    parts = (f" {measure.name}  ", "bold"), (latest, ""), (about, "quiet")
    yield Row(parts, right=(_status(gauge.claim.status),))
    if gauge.problem:
        yield line(f"   No reading last time, since {gauge.problem}", "needs")
    if values:
        ink = "good" if measure.gain(values[0], values[-1]) >= 0 else "bad"
        yield from _chart(values, min(room // len(values), MAX_BAR_CELLS), ink)
    yield BLANK


def _chart(values: Sequence[float], cells: int, ink: str) -> Iterator[Row]:
    low, high, steps = min(values), max(values), len(BARS)
    heights = [1 + round((v - low) / (high - low or 1) * (CHART_LINES * steps - 1)) for v in values]
    labels = {0: f"{low:.5g}", CHART_LINES - 1: f"{high:.5g}"}
    for level in reversed(range(CHART_LINES if high > low else 1)):
        bars = (f" {BARS}"[min(max(h - level * steps, 0), steps)] * cells for h in heights)
        yield Row(((f"{labels.get(level, ''):>{AXIS_CELLS}} │", "quiet"), ("".join(bars), ink)))

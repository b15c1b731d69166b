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

CHART_LINES = 3
AXIS_CELLS = 12
MAX_BAR_CELLS = 4
STATUS_COLOURS = {"established": "good", "corroborated": "good", "frozen": "bad", "dead": "needs"}


class GovernorLedgerPage(Page):
    """The page that plots each actor's and lever's chance of success, and each measure."""

    DEFAULT_CSS = "#ledger { padding: 0 1; }"

    def body(self) -> ComposeResult:
        """Yield the page's one scrolling text."""
        yield ScrollingPager("ledger")

    def draw(self, snapshot: DashboardSnapshot) -> None:
        """Draw the actors, the levers and the measures."""
        self.pager("ledger").show(lambda width: _rows(snapshot.state, width))


def _rows(state: State, width: int) -> Iterator[Row]:
    """Yield the page's three sections: actors, levers and measures."""
    ledger = state.ledger
    arms = arm_views(pool_arms(state))
    yield section("Actors", f"chance of success, with its 90% interval; lean {state.settings.lean}")
    for arm in arms:
        yield Row(((f" {arm.name}  ", "bold"), (arm.record, "quiet")))
        yield from (_posterior_row(stage, f"  {stage.label}") for stage in arm.tried)
    if not arms:
        yield line(" No pool is set. See: factory bandit", "quiet")
    yield BLANK
    yield section("Levers", f"chance that a pull pays; phase {ledger.phase}")
    for lever in lever_posteriors(state):
        lever_state = ledger.levers[lever.label]
        words = (f" {count(lever_state.pulls, 'pull')} ", "quiet"), _status_part(lever_state.status)
        yield _posterior_row(lever, lever.label)._replace(right=words)
    if not ledger.levers:
        yield line(" None yet. See: factory lever add --help", "quiet")
    yield BLANK
    yield section("Measures", "readings, oldest first")
    for measure_state in ledger.measures.values():
        yield from _measure_rows(measure_state, width)
    if not ledger.measures:
        yield line(" None yet. See: factory measure add --help", "quiet")


def _status_part(status: str) -> tuple[str, str]:
    """Return a claim's status as padded text with its colour."""
    return f"{status:<12}", STATUS_COLOURS.get(status, "quiet")


def _posterior_row(posterior: Posterior, label: str) -> Row:
    """Return a row that plots a chance of success from 0 to 1, with its label and figures."""
    plot = ("0 ", "quiet"), (posterior.plot, "busy"), (" 1", "quiet")
    return Row(((f" {label:<13.13} ", ""), *plot, (posterior.figures, "")))


def _measure_rows(measure_state: MeasureState, width: int) -> Iterator[Row]:
    """Yield a measure's latest reading and status, and a bar chart of its readings."""
    measure = measure_state.measure
    room = max(width - AXIS_CELLS - 2, 1)
    values = [value for _, value in measure_state.history][-room:]
    latest = f"{values[-1]:.6g}" if values else "no reading yet"
    noise = measure_state.noise
    about = f"  {measure.direction} is better, noise {noise:.2g}, source {measure.source}"
    parts = (f" {measure.name}  ", "bold"), (latest, ""), (about, "quiet")
    yield Row(parts, right=(_status_part(measure_state.claim.status),))
    if measure_state.problem:
        yield line(f"   No reading last time, since {measure_state.problem}", "needs")
    if values:
        colour = "good" if measure.gain(values[0], values[-1]) >= 0 else "bad"
        yield from _chart(values, min(room // len(values), MAX_BAR_CELLS), colour)
    yield BLANK


def _chart(values: Sequence[float], bar_width: int, colour: str) -> Iterator[Row]:
    """Yield a bar chart of the values, top row first, scaled from the lowest to the highest."""
    low = min(values)
    high = max(values)
    steps = len(BARS)
    heights = [1 + round((v - low) / (high - low or 1) * (CHART_LINES * steps - 1)) for v in values]
    labels = {0: f"{low:.5g}", CHART_LINES - 1: f"{high:.5g}"}
    for level in reversed(range(CHART_LINES if high > low else 1)):
        bars = (f" {BARS}"[min(max(h - level * steps, 0), steps)] * bar_width for h in heights)
        yield Row(((f"{labels.get(level, ''):>{AXIS_CELLS}} │", "quiet"), ("".join(bars), colour)))

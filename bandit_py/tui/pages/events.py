"""The page that lists the latest events of the log."""

from textual.app import ComposeResult

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.tui.pages.page import Page
from bandit_py.tui.widgets.pager import ScrollingPager
from bandit_py.tui.widgets.short_text import event_row

EVENT_LINES = 4


class LogPage(Page):
    """Lists the latest events, with none left out, each with the number to go to it by."""

    def body(self) -> ComposeResult:
        """Yield the scrolling list, which follows new events."""
        yield ScrollingPager("log", "Events", follows=True)

    def draw(self, snapshot: DashboardSnapshot) -> None:
        """Draw each event of the snapshot after its number."""
        digits = len(str(snapshot.state.seq))
        rows = []
        for event in snapshot.events:
            row = event_row(event, max_lines=EVENT_LINES)
            number = (f"{event.seq:>{digits}}  ", "person")
            rows.append(row._replace(gutter=(number, *row.gutter)))
        self.pager("log").show(lambda _: rows)

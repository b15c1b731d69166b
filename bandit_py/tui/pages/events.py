"""The latest events, with none left out, each with the number to go to it by."""

from textual.app import ComposeResult

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.tui.pages.page import Page
from bandit_py.tui.widgets.pager import ScrollingPager
from bandit_py.tui.widgets.short_text import event_row

EVENT_LINES = 4


class LogPage(Page):
    def body(self) -> ComposeResult:
        yield ScrollingPager("log", "Events", follows=True)

    def draw(self, snapshot: DashboardSnapshot) -> None:
        digits = len(str(snapshot.state.seq))
        rows = [
            row._replace(gutter=((f"{event.seq:>{digits}}  ", "person"), *row.gutter))
            for event in snapshot.events
            for row in [event_row(event, most=EVENT_LINES)]
        ]
        self.pager("log").show(lambda _: rows)

"""The latest events, with none left out, each with the number to go to it by."""

from textual.app import ComposeResult

from bandit_py.actions.sight import Sight
from bandit_py.tui.page import Page
from bandit_py.tui.pager import Reader
from bandit_py.tui.words import event_row

EVENT_LINES = 4


class LogPage(Page):
    def body(self) -> ComposeResult:
        yield Reader("log", "Events", follows=True)

    def draw(self, sight: Sight) -> None:
        digits = len(str(sight.state.seq))
        rows = [
            row._replace(gutter=((f"{event.seq:>{digits}}  ", "person"), *row.gutter))
            for event in sight.events
            for row in [event_row(event, most=EVENT_LINES)]
        ]
        self.pager("log").show(lambda _: rows)

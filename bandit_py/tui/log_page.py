"""The event stream, on a page of its own."""

from textual.app import ComposeResult

from bandit_py.actions.sight import Sight
from bandit_py.tui.page import Page
from bandit_py.tui.pager import Reader
from bandit_py.tui.panels import stream

EVENT_LINES = 4


class LogPage(Page):
    def body(self) -> ComposeResult:
        yield Reader("log", "Events", follows=True)

    def draw(self, sight: Sight) -> None:
        self.pager("log").show(lambda _: stream(sight, len(sight.events), EVENT_LINES))

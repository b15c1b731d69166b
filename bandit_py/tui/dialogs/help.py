"""The help dialog, which lists every key."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

from textual.app import ComposeResult
from textual.binding import Binding

from bandit_py.tui.dialogs.dialog import Dialog
from bandit_py.tui.widgets.pager import Part, Row, ScrollingPager, width_of

COLUMN_CELLS = 38
LEFT = {
    "Move": {
        "←↓↑→": "choose a card, or h j k l",
        "enter": "open its details",
        "1-6": "the tabs of its details",
        "/": "filter the cards",
        "esc": "back",
    },
    "Cards": {
        "n": "add a card",
        "e": "edit it",
        "a": "approve it, or answer it",
        "r": "retry it, with a note",
        "x": "cancel it",
        "+ -": "raise or lower its priority",
        "c": "chat with a role, and steer",
    },
}
RIGHT = {
    "The run": {"s": "start a daemon", "p": "pause or resume", "q": "quit; the daemon goes on"},
    "The past": {"[ ]": "one event back or on", "{ }": "twenty events", "g": "go to an event"},
    "More": {"ctrl+p": "the palette", "t": "light or dark"},
}


class Help(Dialog):
    """Lists the keys in two columns. `pages` describes the keys that open other pages."""

    BINDINGS = [Binding("question_mark,q,f1", "dismiss", show=False)]

    def __init__(self, pages: Mapping[str, str]) -> None:
        super().__init__("Keys")
        self._right = RIGHT | {"More": {**pages, **RIGHT["More"]}}

    def body(self) -> ComposeResult:
        """Yield the scrolling list of keys."""
        yield ScrollingPager("key-list")

    def on_mount(self) -> None:
        """Fill the list with the two columns, side by side."""
        pairs = list(zip_longest(_column(LEFT), _column(self._right), fillvalue=()))
        rows = [
            Row((*left, (" " * (COLUMN_CELLS - width_of(left)), ""), *right))
            for left, right in pairs
        ]
        self.query_one(ScrollingPager).show(lambda _: rows)


def _column(groups: Mapping[str, Mapping[str, str]]) -> Iterator[tuple[Part, ...]]:
    """Yield the lines of one column: each group's heading, then its keys and what they do."""
    for index, (name, keys) in enumerate(groups.items()):
        if index > 0:
            yield ()
        yield ((name, "bold"),)
        for key, description in keys.items():
            yield (f"{key:<7}", "bold accent"), (description[0].lower() + description[1:], "")

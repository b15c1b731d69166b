"""The first screen: four columns of cards, the crew and the event stream."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.inspect.card_search import DoneCards, find_done, matches
from bandit_py.core.cards.card import BOARD_COLUMNS, Card, Column
from bandit_py.tui.pages.card_actions import CardActionsPage
from bandit_py.tui.widgets import panels
from bandit_py.tui.widgets.card_tile import tile
from bandit_py.tui.widgets.inputs import LineInput
from bandit_py.tui.widgets.pager import BLANK, Pager, Row, line

MAX_TILES = 100  # In one column.
STREAM_EVENTS = 60
SELECTION_ORDER: tuple[Column, ...] = ("review", "in-progress", "backlog", "done")
EMPTY_TEXTS = {
    "backlog": "n adds a card",
    "in-progress": "Nothing runs",
    "review": "Nothing needs you",
    "done": "Nothing yet",
}


class BoardPage(CardActionsPage):
    """The board, on which one card is selected and a filter can hide the others."""

    AUTO_FOCUS = ""
    BINDINGS = [
        Binding("enter", "open", "open", key_display="↵", tooltip="Open the card's details"),
        Binding("slash", "filter", "filter", tooltip="Filter the cards"),
        Binding("up,k", "move(0,-1)", show=False),
        Binding("down,j", "move(0,1)", show=False),
        Binding("left,h,shift+tab", "move(-1,0)", show=False),
        Binding("right,l,tab", "move(1,0)", show=False),
        Binding("pageup", "move(0,-5)", show=False),
        Binding("pagedown", "move(0,5)", show=False),
        Binding("home", f"move(0,-{MAX_TILES})", show=False),
        Binding("end", f"move(0,{MAX_TILES})", show=False),
    ]
    lists_cards = True

    def __init__(self) -> None:
        super().__init__()
        self._filter_words: list[str] = []
        self._is_searching = False
        self._matches: dict[Column, list[Card]] = {name: [] for name in BOARD_COLUMNS}
        self._position: tuple[Column, int] | None = None

    def body(self) -> ComposeResult:
        """Yield the columns, the welcome text, the three panels and the filter's input."""
        with Horizontal(id="columns"):
            yield from (Pager(name) for name in BOARD_COLUMNS)
        yield Pager("welcome")
        with Horizontal(id="panels"):
            yield Pager("crew", "Crew")
            yield Pager("preview", follows=True)
            yield Pager("stream", "Events", follows=True)
        yield LineInput("Filter by title, number, agent or step. Enter keeps it", id="filter")

    def draw(self, snapshot: DashboardSnapshot) -> None:
        """Draw the columns and panels, with the cards that match the filter."""
        self.set_class(not snapshot.state.card_count, "empty")
        self.pager("welcome").show(panels.welcome)
        self._matches = {
            name: [card for card in snapshot.columns[name] if matches(card, self._filter_words)]
            for name in BOARD_COLUMNS
        }
        self._track_selection()
        for name in BOARD_COLUMNS:
            total = snapshot.done_count if name == "done" else len(snapshot.columns[name])
            size = f"{len(self._matches[name])}/{total:,}" if self._filter_words else f"{total:,}"
            if name == "done" and total and not self._filter_words:
                size += " in all"
            self._set_title(name, f" {name.replace('-', ' ').capitalize()} {size} ")
        self._draw_selection(*BOARD_COLUMNS)
        self.pager("crew").show(partial(panels.crew, snapshot))
        self.pager("stream").show(lambda _: panels.stream(snapshot, STREAM_EVENTS))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Tell whether a key applies. While the filter has the focus, only Escape does."""
        if self.focused and action != "back":  # The keys go to the filter.
            return False
        is_past = self.dashboard.watcher.moment is not None
        applies = {
            "open": self.number is not None,
            "filter": self.dashboard.snapshot.state.card_count > 0,
            "back": is_past or self.has_class("filtering"),
        }
        return applies[action] if action in applies else super().check_action(action, parameters)

    def action_move(self, across: int, down: int) -> None:
        """Move the selection by columns and by cards, skipping empty columns."""
        if self._position:
            name, index = self._position
            filled = [column for column in BOARD_COLUMNS if self._matches[column]]
            target = filled[(filled.index(name) + across) % len(filled)]
            cards = self._matches[target][:MAX_TILES]
            index = max(0, min(index + down, len(cards) - 1))
            self._select(cards[index].id)

    def action_choose(self, number: int) -> None:
        """Select a clicked card, or open it if it was selected already."""
        if number == self.number:
            self.action_open()
        self._select(number)

    def action_open(self) -> None:
        """Open the selected card's details."""
        self.dashboard.open_card(self.number or 0)

    def action_filter(self) -> None:
        """Show the filter's input, and give it the focus."""
        self.add_class("filtering")
        self.set_focus(self.query_one(Input))
        self.draw_keys()

    def action_back(self) -> None:
        """Clear the filter, or with no filter return from the past to the present."""
        if not self.has_class("filtering"):
            self.action_go_to(self.dashboard.last_seq)
            return
        self.query_one(Input).clear()
        self.remove_class("filtering")
        self.set_focus(None)
        self.draw_keys()

    def on_resize(self) -> None:
        """Keep the selected card in view."""
        self.call_after_refresh(self._scroll_to_selection)

    def on_descendant_blur(self) -> None:
        """Redraw the key bar, since the keys apply again once the filter loses the focus."""
        self.draw_keys()

    def on_input_changed(self, event: Input.Changed) -> None:
        """Apply the filter as it is typed. A number loads that card without a search."""
        self._filter_words = event.value.casefold().split()
        number = event.value.strip().lstrip("#")
        self.dashboard.pin(int(number) if number.isdecimal() and len(number) < 10 else None)
        if not self._is_searching:
            self._search(self._filter_words, (), None)
        self.redraw()

    def on_input_submitted(self) -> None:
        """Keep the filter, and give the keys back to the board."""
        self.set_class(bool(self._filter_words), "filtering")
        self.set_focus(None)
        self.draw_keys()

    def _search(self, words: list[str], found: tuple[int, ...], before: int | None) -> None:
        """Search the done cards below number `before` on a thread, and add them to `found`."""

        def add_page(page: DoneCards) -> None:
            """Load the matches, and search on: further back, or anew if the filter has changed."""
            numbers = (*found, *(card.id for card in page.cards))
            self.dashboard.watcher.found = numbers
            self.dashboard.watcher.refresh_now()
            self._is_searching = False
            if words != self._filter_words:
                self._search(self._filter_words, (), None)
            elif page.next_before and len(numbers) <= MAX_TILES:
                self._search(words, numbers, page.next_before)
            self.redraw()

        def give_up(error: str) -> None:
            """End the search, and say why."""
            self.dashboard.warn(error)
            add_page(DoneCards([], None))

        if not words:
            add_page(DoneCards([], None))
            return
        self._is_searching = True
        limit = MAX_TILES + 1 - len(found)  # One more than is drawn tells that there are more.
        search = partial(find_done, words=words, before=before, limit=limit)
        self.dashboard.run_in_thread(search, add_page, give_up, refresh=False)

    def _track_selection(self) -> None:
        """Find where the selected card is now, or select another if it is no longer shown."""
        positions = {
            card.id: (name, index)
            for name in SELECTION_ORDER
            for index, card in enumerate(self._matches[name][:MAX_TILES])
        }
        if self.number not in positions:
            self.number = next(iter(positions), None)
        before = self._position
        self._position = positions.get(self.number or 0)
        if self._position != before:
            self.call_after_refresh(self._scroll_to_selection)

    def _select(self, number: int) -> None:
        """Select the card of this number, and redraw what that changes."""
        before = self._position
        self.number = number
        self._track_selection()
        self._draw_selection(*{place[0] for place in (before, self._position) if place})
        self.draw_keys()

    def _draw_selection(self, *columns: Column) -> None:
        """Redraw these columns, and the preview of the selected card."""
        snapshot = self.dashboard.snapshot
        card = self.card
        for name in columns:
            self.pager(name).show(partial(self._tiles, name))
        title = "Card"
        is_live = False
        if card:
            is_live = bool(snapshot.tails.get(card.id, "").strip())
            title = f"#{card.id} live" if is_live else f"#{card.id}"
        self._set_title("preview", title)
        self.pager("preview").follows = is_live
        self.pager("preview").show(lambda _: panels.preview(snapshot, card))
        if not is_live:
            self.pager("preview").scroll_y = 0

    def _set_title(self, name: str, title: str) -> None:
        """Set the title on a widget's border, unless it has that title already."""
        if self.pager(name).border_title != title:
            self.pager(name).border_title = title

    def _tiles(self, name: Column, width: int) -> Iterator[Row]:
        """Yield a column's rows: its cards, then a note if some are left out or it is empty."""
        app = self.dashboard
        cards = self._matches[name]
        for index, card in enumerate(cards[:MAX_TILES]):
            if index > 0:
                yield BLANK
            yield from tile(app.snapshot, card, app.now, width, card.id == self.number)
        total = app.snapshot.done_count if name == "done" and not self._filter_words else len(cards)
        if more := total - min(len(cards), MAX_TILES):
            yield BLANK
            left_out = "more" if self._filter_words else f"{more:,} more"
            yield line(f"… and {left_out}: / finds any by its words or number", "quiet", 4)
        elif name == "done" and self._is_searching:
            yield line(" Searching…", "italic quiet")
        elif not cards:
            yield line(
                f" {'No match' if self._filter_words else EMPTY_TEXTS[name]}", "italic quiet"
            )

    def _scroll_to_selection(self) -> None:
        """Scroll the selected card's column until the card is in view."""
        if self._position and self.is_open:
            self.pager(self._position[0]).scroll_to_rows(f"@choose({self.number})")

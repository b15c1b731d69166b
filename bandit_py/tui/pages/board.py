"""The first screen: four columns of cards, the crew and the event stream."""

from collections.abc import Iterator
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.geometry import Region
from textual.widgets import Input

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.core.cards.card import BOARD, Card, Column
from bandit_py.tui.dialogs.dialog import field
from bandit_py.tui.pages.card_actions import CardActionsPage
from bandit_py.tui.widgets import panels
from bandit_py.tui.widgets.card_tile import tile
from bandit_py.tui.widgets.pager import BLANK, Pager, Row, line

MAX_TILES = 100  # In one column.
STREAM_EVENTS = 60
FIRST_LOOK: tuple[Column, ...] = ("review", "in-progress", "backlog", "done")
HINTS = {
    "backlog": "n adds a card",
    "in-progress": "Nothing runs",
    "review": "Nothing needs you",
    "done": "Nothing yet",
}


class BoardPage(CardActionsPage):
    AUTO_FOCUS = ""
    BINDINGS = [
        Binding("enter", "open", "open", key_display="↵", tooltip="Open the card's dossier"),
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

    def __init__(self) -> None:
        super().__init__()
        self._words: list[str] = []
        self._found: dict[Column, list[Card]] = {name: [] for name in BOARD}
        self._place: tuple[Column, int] | None = None

    def body(self) -> ComposeResult:
        with Horizontal(id="lanes"):
            yield from (Pager(name) for name in BOARD)
        yield Pager("welcome")
        with Horizontal(id="panels"):
            yield Pager("crew", "Crew")
            yield Pager("peek", follows=True)
            yield Pager("stream", "Events", follows=True)
        yield field("Filter by title, number, agent or step. Enter keeps it", id="filter")

    def draw(self, snapshot: DashboardSnapshot) -> None:
        self.set_class(not snapshot.state.card_count, "empty")
        self.pager("welcome").show(panels.welcome)
        self._found = {name: list(filter(self._fits, snapshot.columns[name])) for name in BOARD}
        self._keep_choice()
        for name in BOARD:
            total = snapshot.done_count if name == "done" else len(snapshot.columns[name])
            size = f"{len(self._found[name])}/{total:,}" if self._words else f"{total:,}"
            self._entitle(name, f" {name.replace('-', ' ').capitalize()} {size} ")
        self._draw_choice(*BOARD)
        self.pager("crew").show(partial(panels.crew, snapshot))
        self.pager("stream").show(lambda _: panels.stream(snapshot, STREAM_EVENTS))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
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
        if self._place:
            name, index = self._place
            filled = [column for column in BOARD if self._found[column]]
            cards = self._found[filled[(filled.index(name) + across) % len(filled)]][:MAX_TILES]
            self._choose(cards[max(0, min(index + down, len(cards) - 1))].id)

    def action_choose(self, number: int) -> None:
        """By a click. A second one opens the card."""
        if number == self.number:
            self.action_open()
        self._choose(number)

    def action_open(self) -> None:
        self.dashboard.open_card(self.number or 0)

    def action_filter(self) -> None:
        self.add_class("filtering")
        self.set_focus(self.query_one(Input))
        self.draw_keys()

    def action_back(self) -> None:
        if not self.has_class("filtering"):
            return self.action_go_to(self.dashboard.last_seq)
        self.query_one(Input).clear()
        self.remove_class("filtering").set_focus(None)
        return self.draw_keys()

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    def on_descendant_blur(self) -> None:
        self.draw_keys()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._words = event.value.casefold().split()
        number = event.value.strip().lstrip("#")
        self.dashboard.pin(int(number) if number.isdecimal() and len(number) < 10 else None)
        self.redraw()

    def on_input_submitted(self) -> None:
        self.set_class(bool(self._words), "filtering").set_focus(None)
        self.draw_keys()

    def _fits(self, card: Card) -> bool:
        if not self._words:
            return True
        step = card.step and f"{card.step.step} {card.step.seat.label if card.step.seat else ''}"
        text = f"#{card.id} {card.spec.title} {step or ''} {card.evidence or ''}".casefold()
        return all(word in text for word in self._words)

    def _keep_choice(self) -> None:
        """The choice follows its card from column to column."""
        places = {
            card.id: (name, index)
            for name in FIRST_LOOK
            for index, card in enumerate(self._found[name][:MAX_TILES])
        }
        if self.number not in places:
            self.number = next(iter(places), None)
        before, self._place = self._place, places.get(self.number or 0)
        if self._place != before:
            self.call_after_refresh(self._reveal)

    def _choose(self, number: int) -> None:
        before, self.number = self._place, number
        self._keep_choice()
        self._draw_choice(*{place[0] for place in (before, self._place) if place})
        self.draw_keys()

    def _draw_choice(self, *columns: Column) -> None:
        snapshot, card = self.dashboard.snapshot, self.card
        for name in columns:
            self.pager(name).show(partial(self._tiles, name))
        is_live = card and snapshot.tails.get(card.id, "").strip()
        self._entitle("peek", f"#{card.id}{' live' if is_live else ''}" if card else "Card")
        self.pager("peek").follows = bool(is_live)
        self.pager("peek").show(lambda _: panels.peek(snapshot, card))
        if not is_live:
            self.pager("peek").scroll_y = 0

    def _entitle(self, name: str, title: str) -> None:
        if self.pager(name).border_title != title:
            self.pager(name).border_title = title

    def _tiles(self, name: Column, width: int) -> Iterator[Row]:
        app, cards = self.dashboard, self._found[name]
        for index, card in enumerate(cards[:MAX_TILES]):
            yield from [BLANK] * bool(index)
            yield from tile(app.snapshot, card, app.now, width, card.id == self.number)
        total = app.snapshot.done_count if name == "done" and not self._words else len(cards)
        if more := total - min(len(cards), MAX_TILES):
            yield from (BLANK, line(f"… and {more:,} more: / finds one by number", "quiet", 3))
        elif not cards:
            yield line(f" {'No match' if self._words else HINTS[name]}", "italic quiet")

    def _reveal(self) -> None:
        if self._place and self.is_open:
            lane, click = self.pager(self._place[0]), f"@choose({self.number})"
            if ys := [y for y, (row, _) in enumerate(lane.lines) if row.fill.endswith(click)]:
                lane.scroll_to_region(Region(0, ys[0], 1, len(ys)), animate=False, immediate=True)

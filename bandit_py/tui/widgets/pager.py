"""The widget that draws all text, so that nobody's text is ever read as markup or escapes."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from bandit_py.core.text import printable, without_colour
from bandit_py.tui.theme import style_of

MAX_LINE_CHARACTERS = 2_000
MAX_LINES = 3_000

Part = tuple[str, str]  # Text, and its style: see `style_of`.


class Row(NamedTuple):
    parts: tuple[Part, ...] = ()
    gutter: tuple[Part, ...] = ()
    right: tuple[Part, ...] = ()
    fill: str = ""  # The style of the whole row.
    most: int = 1  # The lines that it may wrap to.
    hangs: bool = False  # The gutter is blank after the first line.


Source = Callable[[int], Iterable[Row]]  # The rows for a width.
BLANK = Row()


def section(title: str, about: str) -> Row:
    return Row(((f" {title}  ", "bold accent"), (about, "quiet")), fill="on tile")


def line(text: str, style: str = "", most: int = 1) -> Row:
    return Row(((text, style),), most=most)


def prose(text: str, style: str = "", gutter: tuple[Part, ...] = ()) -> Iterator[Row]:
    """The last lines of a text of any length."""
    lines = without_colour(text).replace("\r\n", "\n").strip("\n").split("\n")
    if len(lines) > MAX_LINES:
        yield Row(((f"… {len(lines) - MAX_LINES:,} earlier lines", "quiet"),), gutter)
    for each in lines[-MAX_LINES:]:
        yield Row(((each, style),), gutter, most=MAX_LINES)


class Pager(ScrollView, can_focus=False):
    """Paints only the lines in view. With `follows`, it keeps to the end once it is there."""

    ALLOW_SELECT = False

    def __init__(self, id: str, title: str = "", follows: bool = False) -> None:
        super().__init__(id=id)
        self.border_title, self.follows, self._keeps_up = title, follows, True
        self._source: Source = lambda width: ()
        self._drawn: tuple[list[Row], int, str] = ([], 0, "")
        self.lines: list[tuple[Row, int]] = []

    def show(self, source: Source) -> None:
        self._source, width = source, self.scrollable_content_region.width
        if width <= 0:
            return
        rows, theme = list(source(width)), self.app.theme
        if self._drawn == (rows, width, theme):
            return
        self._drawn = rows, width, theme
        self._keeps_up |= self.scroll_y >= self.max_scroll_y
        self.lines = [(row, n) for row in rows for n in range(_height(row, width, theme))]
        self.virtual_size = Size(0, len(self.lines))
        if self.follows and self._keeps_up:
            self._go_to_end()
        self.refresh()

    def repaint(self) -> None:
        self.show(self._source)

    def on_resize(self) -> None:
        self.repaint()
        if self.follows and self._keeps_up:
            self._go_to_end()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._keeps_up = new_value >= self.max_scroll_y

    def watch_show_vertical_scrollbar(self) -> None:
        self.vertical_scrollbar.position = self.scroll_y  # It may appear after the scrolling.

    def _go_to_end(self) -> None:
        self.scroll_end(animate=False, immediate=True, x_axis=False, force=True)

    async def on_click(self, event: events.Click) -> None:
        if action := event.style.meta.get("action"):
            await self.app.run_action(action, self.screen)

    def render_line(self, y: int) -> Strip:
        _, width, theme = self._drawn
        if (y := y + self.scroll_offset.y) >= len(self.lines):
            return Strip.blank(self.size.width, self.rich_style)
        row, number = self.lines[y]
        return _paint(row, width, theme)[number].apply_style(self.rich_style)


class ScrollingPager(Pager, can_focus=True):
    BINDINGS = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("space", "page_down", show=False),
    ]


def width_of(parts: Iterable[Part]) -> int:
    return sum(cell_len(text) for text, _ in parts)


def _height(row: Row, width: int, theme: str) -> int:
    if row.most == 1:
        return 1
    text = "".join(text for text, _ in row.gutter + row.parts + row.right)
    is_short = len(text) < width and text.isascii() and text.isprintable()
    return 1 if is_short else len(_paint(row, width, theme))


@lru_cache(maxsize=1)
def _console() -> Console:
    return Console()


@lru_cache(maxsize=8192)
def _paint(row: Row, width: int, theme: str) -> list[Strip]:
    gutter, body, right = (_text(parts, theme) for parts in (row.gutter, row.parts, row.right))
    room = max(1, width - gutter.cell_len - right.cell_len)
    lines = list(body.wrap(_console(), room, overflow="fold")) if row.most > 1 else [body]
    if len(lines) > row.most:
        lines[row.most - 1].rstrip()
        lines[row.most - 1].append_text(Text(" ") + lines[row.most])
    strips, fill = [], style_of(row.fill, theme)
    for each in lines[: row.most]:
        each.truncate(room, overflow="ellipsis", pad=True)
        segments = Text.assemble(gutter, each, right).render(_console())
        strips.append(Strip(segments).adjust_cell_length(width).apply_style(fill))
        gutter = Text(" " * gutter.cell_len) if row.hangs else gutter
        right = Text(" " * right.cell_len)
    return strips


def _text(parts: Iterable[Part], theme: str) -> Text:
    text = Text()
    for words, style in parts:
        cut = words[:MAX_LINE_CHARACTERS] + "…" * (len(words) > MAX_LINE_CHARACTERS)
        text.append(printable(cut).replace("\n", " ").expandtabs(4), style_of(style, theme))
    return text

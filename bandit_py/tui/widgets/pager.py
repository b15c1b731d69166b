"""The widget that draws all text, so that nobody's text is ever read as markup or escapes."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text
from textual import events
from textual.binding import Binding
from textual.geometry import Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from bandit_py.core.text import count, printable, without_colour
from bandit_py.tui.theme import style_of

MAX_LINE_CHARACTERS = 2_000
MAX_LINES = 3_000

Part = tuple[str, str]  # Text, and its style: see `style_of`.


class Row(NamedTuple):
    """A line of styled text, with a gutter at its left and more text at its right edge."""

    parts: tuple[Part, ...] = ()
    gutter: tuple[Part, ...] = ()
    right: tuple[Part, ...] = ()
    fill: str = ""  # The style of the whole row.
    max_lines: int = 1  # The lines that it may wrap to.
    hanging_indent: bool = False  # The gutter is blank after the first line.


RowSource = Callable[[int], Iterable[Row]]  # The rows for a width.
BLANK = Row()


def section(title: str, about: str) -> Row:
    """Return a section's shaded heading, with a remark after the title."""
    return Row(((f" {title}  ", "bold accent"), (about, "quiet")), fill="on tile")


def line(text: str, style: str = "", max_lines: int = 1) -> Row:
    """Return a row of text in one style, which may wrap to `max_lines`."""
    return Row(((text, style),), max_lines=max_lines)


def prose(text: str, style: str = "", gutter: tuple[Part, ...] = ()) -> Iterator[Row]:
    """Yield a wrapping row for each line of a text, or for its last `MAX_LINES` lines."""
    lines = without_colour(text).replace("\r\n", "\n").strip("\n").split("\n")
    if len(lines) > MAX_LINES:
        yield Row(((f"… {len(lines) - MAX_LINES:,} earlier lines", "quiet"),), gutter)
    for each in lines[-MAX_LINES:]:
        yield Row(((each, style),), gutter, max_lines=MAX_LINES)


class Pager(ScrollView, can_focus=False):
    """Shows rows, and paints only those in view. With `follows`, it stays at the end once there."""

    ALLOW_SELECT = False

    def __init__(self, id: str, title: str = "", follows: bool = False) -> None:
        super().__init__(id=id)
        self.border_title = title
        self.follows = follows
        self._is_at_end = True
        self._source: RowSource = lambda width: ()
        self._drawn: tuple[list[Row], int, str] = ([], 0, "")
        self.lines: list[tuple[Row, int]] = []

    def show(self, source: RowSource) -> None:
        """Show the rows that `source` returns for the widget's width, if they have changed."""
        self._source = source
        width = self.scrollable_content_region.width
        if width <= 0:
            return
        rows = list(source(width))
        theme = self.app.theme
        if self._drawn == (rows, width, theme):
            return
        self._drawn = rows, width, theme
        if self.scroll_y >= self.max_scroll_y:
            self._is_at_end = True
        self.lines = [(row, n) for row in rows for n in range(_height(row, width, theme))]
        self.virtual_size = Size(0, len(self.lines))
        if self.follows and self._is_at_end:
            self._go_to_end()
        self.refresh()

    def repaint(self) -> None:
        """Ask the last source for its rows again, as after a change of width or theme."""
        self.show(self._source)

    @property
    def rows_in_view(self) -> list[Row]:
        """Return the row of each line that is on the screen."""
        top = self.scroll_offset.y
        return [row for row, _ in self.lines[top : top + self.size.height]]

    def scroll_to_rows(self, action: str) -> None:
        """Scroll until the rows whose click runs this action are in view, from their top."""
        found = [y for y, (row, _) in enumerate(self.lines) if row.fill.endswith(action)]
        if found:
            region = Region(0, found[0], 1, min(len(found), self.size.height))
            self.scroll_to_region(region, animate=False, immediate=True)

    def on_resize(self) -> None:
        """Lay the rows out for the new size, and stay at the end if following."""
        self.repaint()
        if self.follows and self._is_at_end:
            self._go_to_end()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        """Note whether the user has scrolled away from the end, which suspends following."""
        super().watch_scroll_y(old_value, new_value)
        self._is_at_end = new_value >= self.max_scroll_y

    def watch_show_vertical_scrollbar(self) -> None:
        """Move the scrollbar to the current position when it appears."""
        self.vertical_scrollbar.position = self.scroll_y  # It may appear after the scrolling.

    def _go_to_end(self) -> None:
        """Scroll to the last line at once."""
        self.scroll_end(animate=False, immediate=True, x_axis=False, force=True)

    async def on_click(self, event: events.Click) -> None:
        """Run the action that the clicked text's style names, if it names one."""
        if action := event.style.meta.get("action"):
            await self.app.run_action(action, self.screen)

    def render_line(self, y: int) -> Strip:
        """Return the painted line that is `y` lines below the top of the view."""
        _, width, theme = self._drawn
        y += self.scroll_offset.y
        if y >= len(self.lines):
            return Strip.blank(self.size.width, self.rich_style)
        row, number = self.lines[y]
        return _paint(row, width, theme)[number].apply_style(self.rich_style)


class ScrollingPager(Pager, can_focus=True):
    """A `Pager` that takes the focus, and scrolls by keys."""

    BINDINGS = [
        Binding("j", "scroll_down", show=False),
        Binding("k", "scroll_up", show=False),
        Binding("space", "page_down", show=False),
    ]


def width_of(parts: Iterable[Part]) -> int:
    """Return how many terminal cells the parts' text takes."""
    return sum(cell_len(text) for text, _ in parts)


def _height(row: Row, width: int, theme: str) -> int:
    """Return how many screen lines a row takes at this width."""
    if row.max_lines == 1:
        return 1
    text = "".join(text for text, _ in row.gutter + row.parts + row.right)
    is_short = len(text) < min(width, MAX_LINE_CHARACTERS) and text.isascii() and text.isprintable()
    return 1 if is_short else len(_paint(row, width, theme))


@lru_cache(maxsize=1)
def _console() -> Console:
    """Return the shared Rich console that wraps and renders text."""
    return Console()


@lru_cache(maxsize=8192)
def _paint(row: Row, width: int, theme: str) -> list[Strip]:
    """Return a row's screen lines: wrapped, cut with an ellipsis, padded and styled."""
    gutter = _text(row.gutter, theme)
    body = _text(row.parts, theme)
    right = _text(row.right, theme)
    room = max(1, width - gutter.cell_len - right.cell_len)
    lines = list(body.wrap(_console(), room, overflow="fold")) if row.max_lines > 1 else [body]
    if len(lines) > row.max_lines:
        lines[row.max_lines - 1].rstrip()
        lines[row.max_lines - 1].append_text(Text(" ") + lines[row.max_lines])
    strips = []
    fill = style_of(row.fill, theme)
    for each in lines[: row.max_lines]:
        each.truncate(room, overflow="ellipsis", pad=True)
        segments = Text.assemble(gutter, each, right).render(_console())
        strips.append(Strip(segments).adjust_cell_length(width).apply_style(fill))
        if row.hanging_indent:
            gutter = Text(" " * gutter.cell_len)
        right = Text(" " * right.cell_len)
    return strips


def _text(parts: Iterable[Part], theme: str) -> Text:
    """Join parts into one line of Rich text, with control characters made harmless."""
    text = Text()
    for words, style in parts:
        shown = printable(words[:MAX_LINE_CHARACTERS]).replace("\n", " ").expandtabs(4)
        text.append(shown, style_of(style, theme))
        if len(words) > MAX_LINE_CHARACTERS:
            left_out = count(len(words) - MAX_LINE_CHARACTERS, "more character")
            text.append(f" [cut: {left_out}]", style_of("bold needs", theme))
    return text

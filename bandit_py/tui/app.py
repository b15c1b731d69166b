"""The dashboard application: it holds the latest snapshot, and runs actions on threads."""

import os
import pkgutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import Screen

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.everyday.watch import READ_ERRORS, Watcher
from bandit_py.actions.factory import Factory, factory_at
from bandit_py.core.text import one_line, printable
from bandit_py.tui.app_protocol import DashboardProtocol
from bandit_py.tui.browser_variables import drop_browser_variables
from bandit_py.tui.pages.board import BoardPage
from bandit_py.tui.pages.page import Page
from bandit_py.tui.theme import DARK, LIGHT, themes


class PageEntry(NamedTuple):
    """A page that a key opens from the board."""

    label: str  # In the footer.
    description: str  # In the help and the palette.
    page_class: str  # As MODULE:CLASS, so that it is loaded only when it is opened.


# By the key that opens each.
PAGES = {
    "m": PageEntry("report", "The morning's report", "bandit_py.tui.pages.story:StoryPage"),
    "v": PageEntry("events", "View the latest events", "bandit_py.tui.pages.events:LogPage"),
    "b": PageEntry(
        "bandit",
        "Posteriors and measures",
        "bandit_py.tui.pages.governor_ledger:GovernorLedgerPage",
    ),
    "f": PageEntry("family", "The child factories", "bandit_py.tui.pages.family:FamilyPage"),
}
MAX_TOASTS = 3
MAX_TOAST_CHARACTERS = 400
NEEDS_YOU_SECONDS = 12

T = TypeVar("T")


class SnapshotRead(Message):
    """Carries a new snapshot from the watcher's thread to the screen's thread."""

    def __init__(self, snapshot: DashboardSnapshot) -> None:
        super().__init__()
        self.snapshot = snapshot


class Dashboard(App[None]):
    """The Textual application behind `factory watch`."""

    TITLE = "factory"
    CSS_PATH = "style.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (34, "tall")]
    BINDINGS = [
        Binding("ctrl+c", "quit", show=False),
        *(
            Binding(key, f"page('{key}')", page.label, tooltip=page.description)
            for key, page in PAGES.items()
        ),
    ]

    greeting: str | None = None

    def __init__(
        self, factory: Factory, light: bool = False, clock: Callable[[], float] = time.time
    ) -> None:
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)  # An empty one means nothing, except to Textual.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.project_name = factory.project.root.name
        self.project = factory.project
        self._clock = clock
        self.watcher = Watcher(
            factory, lambda snapshot: self.post_message(SnapshotRead(snapshot)), self.warn
        )
        self.snapshot = self.watcher.first
        self._announced_seq = self.snapshot.state.seq
        self._server_pid = os.getppid()
        self.animation_level = "none"
        for theme in themes():
            self.register_theme(theme)
        self.theme = LIGHT if light else DARK

    @property
    def now(self) -> float:
        """Return the current time, or that of the past event in view."""
        return self.snapshot.events[-1].time if self.snapshot.present else self._clock()

    @property
    def last_seq(self) -> int:
        """Return the number of the log's latest event, even while the past is in view."""
        return (self.snapshot.present or self.snapshot).state.seq

    def get_default_screen(self) -> BoardPage:
        """Return the board, which is the screen that the dashboard opens on."""
        return BoardPage()

    def on_mount(self) -> None:
        """Start the clock and the log's watcher, and show the greeting."""
        if self.is_web:
            drop_browser_variables()  # No sooner, since the driver reads them as it starts.
        self.set_interval(1, self._tick)
        self.call_after_refresh(self.watcher.start)
        self.toast(self.greeting)

    def on_unmount(self) -> None:
        """Stop the log's watcher."""
        self.watcher.stop()

    def on_snapshot_read(self, message: SnapshotRead) -> None:
        """Keep the new snapshot, announce the cards that need a person, and redraw."""
        self.snapshot = message.snapshot
        self._announce_holds(self.snapshot.present or self.snapshot)
        self.redraw()

    def redraw(self) -> None:
        """Draw every visible screen again from the latest snapshot."""
        for screen in self.screen_stack:
            if screen.is_current and screen.is_mounted and hasattr(screen, "redraw"):
                screen.redraw()

    def run_in_thread(
        self,
        action: Callable[[Factory], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        refresh: bool = True,
    ) -> None:
        """Run an action on a thread, and pass its result to `done` or its error to `failed`.

        Both show a toast by default. The action gets a `Factory` of its own. With `refresh`, a new
        snapshot is read as soon as it ends.
        """

        def work() -> None:
            """Run the action, and hand its result or error to the screen's thread."""
            try:
                result = action(factory_at(self.project, self.warn))
            except READ_ERRORS as error:
                self.call_later(failed or partial(self.toast, severity="error"), str(error))
            else:
                self.call_later(done or self.toast, result)
            if refresh:
                self.watcher.refresh_now()

        self.run_worker(work, thread=True)

    def toast(self, text: object, title: str = "", severity: SeverityLevel = "information") -> None:
        """Show a text as a brief notification. Anything but a string is ignored."""
        if isinstance(text, str):
            text = printable(one_line(text, MAX_TOAST_CHARACTERS))
            seconds = None if severity == "information" else NEEDS_YOU_SECONDS
            self.notify(text, title=title, severity=severity, timeout=seconds, markup=False)

    def warn(self, text: str) -> None:
        """Show a warning as a brief notification."""
        self.toast(text, severity="warning")

    def pin(self, number: int | None) -> None:
        """Keep this card in the snapshots, even if it finished long ago."""
        self.watcher.pinned = number
        self.watcher.refresh_now()

    def open_card(self, number: int) -> None:
        """Open the page with a card's details."""
        from bandit_py.tui.pages.card import CardDetailsPage

        self.pin(number)
        self._open_page(CardDetailsPage(number))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Tell whether a key applies: a page opens only from the board, and if it has content."""
        if action != "page":
            return True
        # A dialog keeps these keys from the page under it, whose footer must not change meanwhile.
        page = next(screen for screen in reversed(self.screen_stack) if not screen.is_modal)
        return isinstance(page, BoardPage) and parameters[0] in self._page_descriptions

    @property
    def _page_descriptions(self) -> dict[str, str]:
        """Return the help text of each page that has something to show, by its key."""
        descriptions = {key: page.description for key, page in PAGES.items()}
        if not self.snapshot.state.family.children:
            del descriptions["f"]
        return descriptions

    def action_page(self, key: str) -> None:
        """Open the page that `PAGES` lists under this key."""
        self._open_page(pkgutil.resolve_name(PAGES[key].page_class)())

    def action_help(self) -> None:
        """Open the dialog that lists the keys."""
        from bandit_py.tui.dialogs.help import Help

        self.push_screen(Help(self._page_descriptions))

    def action_flip_theme(self) -> None:
        """Switch between the light and the dark theme."""
        self.theme = LIGHT if self.theme == DARK else DARK
        self.redraw()

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        """Yield the command palette's entries: the keys that apply, and the loaded cards."""
        keys = {each.binding.action: each.binding for each in screen.active_bindings.values()}
        for action, binding in keys.items():
            if binding.tooltip and action not in ("command_palette", "quit"):
                run = partial(self.run_action, action, self if "page" in action else screen)
                yield SystemCommand(binding.tooltip, f"Key: {self.get_key_display(binding)}", run)
        if not isinstance(screen, Page):
            return
        for card in self.snapshot.state.cards.values():
            # The palette reads its entries as markup.
            title = printable(one_line(card.spec.title, 80)).translate(str.maketrans("[]", "()"))
            opener = partial(self.open_card, card.id)
            yield SystemCommand(f"#{card.id} {title}", card.column, opener, discover=False)

    def _open_page(self, page: Page) -> None:
        """Show a page on top of a list of cards, to go back to, or in place of any other page."""
        if isinstance(self.screen, Page) and self.screen.lists_cards:
            self.push_screen(page)
        else:
            self.switch_screen(page)

    def _tick(self) -> None:
        """Redraw running cards' timers each second, and exit if the web server is gone."""
        if self.is_web and os.getppid() != self._server_pid:
            self.exit()  # Its server was killed.
        if self.snapshot.running and not self.snapshot.present:
            self.redraw()

    def _announce_holds(self, snapshot: DashboardSnapshot) -> None:
        """Show a toast for each card that has newly stopped for a person, or one for many."""
        holds = [card.hold for card in snapshot.columns["review"] if card.hold]
        fresh = [hold for hold in holds if hold.seq > self._announced_seq]
        self._announced_seq = snapshot.state.seq
        if len(fresh) > MAX_TOASTS:
            self.toast("They are in the review column.", f"{len(fresh)} cards need you", "warning")
            return
        for hold in fresh:
            self.toast(hold.reason, f"Card {hold.card} needs you", "warning")


if TYPE_CHECKING:
    # The screens cast their app to the protocol, so this is where the type checker compares them.
    _IMPLEMENTATION: type[DashboardProtocol] = Dashboard

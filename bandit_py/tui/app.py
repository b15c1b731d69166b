"""The application: it holds the latest sight, and runs actions off the screen's thread."""

import os
import pkgutil
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.message import Message
from textual.notifications import SeverityLevel
from textual.screen import Screen

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.everyday.watch import TROUBLES, Watcher
from bandit_py.actions.factory import Factory, factory_at
from bandit_py.core.text import one_line, printable
from bandit_py.tui.pages.board import BoardPage
from bandit_py.tui.pages.page import Page
from bandit_py.tui.theme import DARK, LIGHT, themes

# Further full screens, by key: the name in the footer, what help says, and the Page.
PAGES = {
    "v": ("events", "View the latest events", "bandit_py.tui.pages.events:LogPage"),
    "b": (
        "bandit",
        "Posteriors and measures",
        "bandit_py.tui.pages.governor_ledger:GovernorLedgerPage",
    ),
    "f": ("family", "The child factories", "bandit_py.tui.pages.family:FamilyPage"),
}
MAX_TOASTS = 3
MAX_TOAST_CHARACTERS = 400
NEEDS_YOU_SECONDS = 12

T = TypeVar("T")


class Seen(Message):
    def __init__(self, snapshot: DashboardSnapshot) -> None:
        super().__init__()
        self.snapshot = snapshot


class Dashboard(App[None]):
    TITLE = "factory"
    CSS_PATH = "style.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "narrow"), (130, "wide")]
    VERTICAL_BREAKPOINTS = [(0, "short"), (34, "tall")]
    BINDINGS = [
        Binding("ctrl+c", "quit", show=False),
        *(Binding(key, f"page('{key}')", name, tooltip=t) for key, (name, t, _) in PAGES.items()),
    ]

    greeting: str | None = None

    def __init__(
        self, factory: Factory, light: bool = False, clock: Callable[[], float] = time.time
    ) -> None:
        if not os.environ.get("NO_COLOR"):
            os.environ.pop("NO_COLOR", None)  # An empty one means nothing, except to Textual.
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        self.project, self._clock = factory.project, clock
        self.watcher = Watcher(
            factory, lambda snapshot: self.post_message(Seen(snapshot)), self.warn
        )
        self.snapshot = self.watcher.first
        self._told_seq, self._server_pid = self.snapshot.state.seq, os.getppid()
        self.animation_level = "none"
        for theme in themes():
            self.register_theme(theme)
        self.theme = LIGHT if light else DARK

    @property
    def now(self) -> float:
        return self.snapshot.events[-1].time if self.snapshot.present else self._clock()

    @property
    def last_seq(self) -> int:
        return (self.snapshot.present or self.snapshot).state.seq

    def get_default_screen(self) -> BoardPage:
        return BoardPage()

    def on_mount(self) -> None:
        self.set_interval(1, self._tick)
        self.call_after_refresh(self.watcher.start)
        self.toast(self.greeting)

    def on_unmount(self) -> None:
        self.watcher.stop()

    def on_seen(self, message: Seen) -> None:
        self.snapshot = message.snapshot
        self._call_for_person(self.snapshot.present or self.snapshot)
        self.redraw()

    def redraw(self) -> None:
        for screen in self.screen_stack:
            if screen.is_current and screen.is_mounted and hasattr(screen, "redraw"):
                screen.redraw()

    def act(
        self,
        action: Callable[[Factory], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        hurry: bool = True,
    ) -> None:
        """On a thread, with a Factory of its own. With no `done`, a text returned is a toast."""

        def work() -> None:
            try:
                result = action(factory_at(self.project, self.warn))
            except TROUBLES as error:
                self.call_later(failed or partial(self.toast, severity="error"), str(error))
            else:
                self.call_later(done or self.toast, result)
            if hurry:
                self.watcher.hurry()

        self.run_worker(work, thread=True)

    def toast(self, text: object, title: str = "", severity: SeverityLevel = "information") -> None:
        if isinstance(text, str):
            text = printable(one_line(text, MAX_TOAST_CHARACTERS))
            seconds = None if severity == "information" else NEEDS_YOU_SECONDS
            self.notify(text, title=title, severity=severity, timeout=seconds, markup=False)

    def warn(self, text: str) -> None:
        self.toast(text, severity="warning")

    def pin(self, number: int | None) -> None:
        self.watcher.pinned = number
        self.watcher.hurry()

    def open_card(self, number: int) -> None:
        from bandit_py.tui.pages.card import CardDetailsPage

        self.pin(number)
        self._open(CardDetailsPage(number))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return action != "page" or (
            isinstance(self.screen, BoardPage) and parameters[0] in self._pages
        )

    @property
    def _pages(self) -> dict[str, str]:
        """What help says of each page that has something to show."""
        has_family = bool(self.snapshot.state.family.children)
        return {key: about for key, (_, about, _) in PAGES.items() if key != "f" or has_family}

    def action_page(self, key: str) -> None:
        self._open(pkgutil.resolve_name(PAGES[key][2])())

    def action_help(self) -> None:
        from bandit_py.tui.dialogs.help import Help

        self.push_screen(Help(self._pages))

    def action_flip_theme(self) -> None:
        self.theme = LIGHT if self.theme == DARK else DARK
        self.redraw()

    def get_system_commands(self, screen: Screen[Any]) -> Iterator[SystemCommand]:
        """The palette has the keys that apply, and every card in sight."""
        keys = {each.binding.action: each.binding for each in screen.active_bindings.values()}
        for action, binding in keys.items():
            if binding.tooltip and action not in ("command_palette", "quit"):
                run = partial(self.run_action, action, self if "page" in action else screen)
                yield SystemCommand(binding.tooltip, f"Key: {self.get_key_display(binding)}", run)
        for card in self.snapshot.state.cards.values() if isinstance(screen, Page) else ():
            # The palette reads its entries as markup.
            title = printable(one_line(card.spec.title, 80)).translate(str.maketrans("[]", "()"))
            opener = partial(self.open_card, card.id)
            yield SystemCommand(f"#{card.id} {title}", card.column, opener, discover=False)

    def _open(self, page: Page) -> None:
        if isinstance(self.screen, BoardPage):
            self.push_screen(page)
        else:
            self.switch_screen(page)

    def _tick(self) -> None:
        if self.is_web and os.getppid() != self._server_pid:
            self.exit()  # Its server was killed.
        if self.snapshot.running and not self.snapshot.present:
            self.redraw()

    def _call_for_person(self, snapshot: DashboardSnapshot) -> None:
        holds = [card.hold for card in snapshot.columns["review"] if card.hold]
        fresh = [hold for hold in holds if hold.seq > self._told_seq]
        self._told_seq = snapshot.state.seq
        if len(fresh) > MAX_TOASTS:
            self.toast("They are in the review column.", f"{len(fresh)} cards need you", "warning")
            return
        for hold in fresh:
            self.toast(hold.reason, f"Card {hold.card} needs you", "warning")

"""Small boxes over a page. One that fails stays open with the cause, so no typing is lost."""

from collections.abc import Callable
from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from bandit_py.actions.factory import Factory
from bandit_py.tui.widgets.bars import key_bar
from bandit_py.tui.widgets.pager import Pager, line

if TYPE_CHECKING:
    from bandit_py.tui.app import Dashboard


class Dialog(ModalScreen[None]):
    BINDINGS = [Binding("escape", "dismiss", "close")]

    def __init__(self, heading: str, about: str = "") -> None:
        super().__init__()
        self._heading, self._about, self._is_busy = heading, about, False

    def body(self) -> ComposeResult:
        yield from ()

    @property
    def dashboard(self) -> "Dashboard":
        return cast("Dashboard", self.app)

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = self._heading
            yield from [Pager("about")] * bool(self._about)
            yield from self.body()
            yield Pager("error")
            yield Pager("hints")

    def on_mount(self) -> None:
        for about in self.query("#about").results(Pager):
            about.show(lambda _: (line(text, most=3) for text in self._about.split("\n")))
        self.query_one("#hints", Pager).show(lambda width: key_bar(self, width))

    def attempt(self, action: Callable[[Factory], str | None]) -> None:
        if not self._is_busy:
            self._is_busy = True
            self.dashboard.act(action, self._succeed, self.complain)

    def complain(self, error: str) -> None:
        self._is_busy = False
        if error and not self.is_attached:
            self.dashboard.toast(error, severity="error")
        for pager in self.query("#error").results(Pager):
            pager.show(lambda _: [line(error, "bad", 3)] * bool(error))

    def _succeed(self, words: str | None) -> None:
        self.dashboard.toast(words)
        if self.is_attached and self.is_active:
            self.dismiss()


class QuestionDialog(Dialog):
    BINDINGS = [Binding("enter", "answer", "confirm", key_display="↵", priority=True)]

    def __init__(
        self, heading: str, hint: str, action: Callable[[Factory, str], str | None], about: str = ""
    ) -> None:
        super().__init__(heading, about)
        self._hint, self._action = hint, action

    def body(self) -> ComposeResult:
        yield field(self._hint)

    def action_answer(self) -> None:
        text = self.query_one(Input).value
        self.attempt(lambda factory: self._action(factory, text))


class Confirmation(Dialog):
    BINDINGS = [Binding("y", "agree", "yes"), Binding("n", "dismiss", "no")]

    def __init__(self, heading: str, about: str, action: Callable[[Factory], str]) -> None:
        super().__init__(heading, about)
        self._action = action

    def action_agree(self) -> None:
        self.attempt(self._action)


def field(hint: str, value: str = "", id: str | None = None) -> Input:
    """Its cursor does not blink, since that would wake an idle dashboard."""
    widget = Input(value, hint, id=id, compact=True, select_on_focus=False)
    widget.cursor_blink = False
    return widget

"""The base of all dialogs, and the two simplest: a question and a confirmation."""

from collections.abc import Callable
from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.screen import ModalScreen

from bandit_py.actions.factory import Factory
from bandit_py.tui.app_protocol import DashboardProtocol
from bandit_py.tui.widgets.bars import key_bar
from bandit_py.tui.widgets.inputs import LineInput, TextInput
from bandit_py.tui.widgets.pager import Pager, line

DISCARD_WARNING = "Press Esc again to throw away what you typed."


class Dialog(ModalScreen[None]):
    """A box over a page. If its action fails it stays open with the error, so no typing is lost."""

    BINDINGS = [Binding("escape", "close", "close")]

    def __init__(self, heading: str, about: str = "") -> None:
        super().__init__()
        self._heading = heading
        self._about = about
        self._is_busy = False
        self._discardable: dict[str, str] = {}  # With these texts, Escape closes at once.

    def body(self) -> ComposeResult:
        """Yield the widgets inside the box. Subclasses override this."""
        yield from ()

    @property
    def dashboard(self) -> DashboardProtocol:
        """Return the running application."""
        return cast(DashboardProtocol, self.app)

    def compose(self) -> ComposeResult:
        """Yield the box: the explanation, the body, a line for errors, and the key hints."""
        with Vertical(id="box") as box:
            box.border_title = self._heading
            if self._about:
                yield Pager("about")
            yield from self.body()
            yield Pager("error")
            yield Pager("hints")

    def on_mount(self) -> None:
        """Fill in the explanation and the key hints."""
        self._discardable = self._typed()
        for about in self.query("#about").results(Pager):
            about.show(lambda _: (line(text, max_lines=3) for text in self._about.split("\n")))
        self.query_one("#hints", Pager).show(lambda width: key_bar(self, width))

    def action_close(self) -> None:
        """Close the dialog. If that would lose typing, warn the first time instead."""
        typed = self._typed()
        if self._is_busy or typed == self._discardable or not "".join(typed.values()).strip():
            self.dismiss()
        else:
            self._discardable = typed
            self.show_error(DISCARD_WARNING)

    def attempt(self, action: Callable[[Factory], str | None]) -> None:
        """Run the dialog's action on a thread, unless it already runs, and close on success."""
        if not self._is_busy:
            self._is_busy = True
            self.dashboard.run_in_thread(action, self._succeed, self.show_error)

    def show_error(self, error: str) -> None:
        """Show an error in the dialog, or as a toast if it has closed. An empty one clears it."""
        self._is_busy = False
        if error and not self.is_attached:
            self.dashboard.toast(error, severity="error")
        rows = [line(error, "bad", 3)] if error else []
        for pager in self.query("#error").results(Pager):
            pager.show(lambda _: rows)

    def _typed(self) -> dict[str, str]:
        """Return the text in each of the dialog's inputs, by the input's id."""
        lines = {each.id or "": each.value for each in self.query(LineInput)}
        return lines | {each.id or "": each.text for each in self.query(TextInput)}

    def _succeed(self, message: str | None) -> None:
        """Show the action's message as a toast, and close the dialog."""
        self.dashboard.toast(message)
        if self.is_attached and self.is_active:
            self.dismiss()


class QuestionDialog(Dialog):
    """A dialog that asks for a text, and passes it to an action."""

    BINDINGS = [Binding("enter", "answer", "confirm", key_display="↵", priority=True)]

    def __init__(
        self, heading: str, hint: str, action: Callable[[Factory, str], str | None], about: str = ""
    ) -> None:
        super().__init__(heading, about)
        self._hint = hint
        self._action = action

    def body(self) -> ComposeResult:
        """Yield the input for the answer."""
        yield TextInput(self._hint)

    def action_answer(self) -> None:
        """Run the action with the typed text."""
        text = self.query_one(TextInput).text
        self.attempt(lambda factory: self._action(factory, text))


class Confirmation(Dialog):
    """A dialog that runs an action if the user presses y."""

    BINDINGS = [Binding("y", "agree", "yes"), Binding("n", "dismiss", "no")]

    def __init__(self, heading: str, about: str, action: Callable[[Factory], str]) -> None:
        super().__init__(heading, about)
        self._action = action

    def action_agree(self) -> None:
        """Run the action that the user confirmed."""
        self.attempt(self._action)

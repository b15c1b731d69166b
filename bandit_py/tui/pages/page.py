"""The base of every page: the bars, and the keys that concern the whole run."""

from typing import cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import pause_stop
from bandit_py.core.errors import FactoryError
from bandit_py.tui.app_protocol import DashboardProtocol
from bandit_py.tui.dialogs.dialog import QuestionDialog
from bandit_py.tui.widgets.bars import key_bar, notices, top_bar
from bandit_py.tui.widgets.pager import Pager

LEAP_EVENTS = 20


class Page(Screen[None]):
    """A full screen. A new one fills in `body` and `draw`, and gets a key in `PAGES` in app.py."""

    BINDINGS = [
        Binding("s", "start", "start", tooltip="Start a daemon in the background"),
        Binding("p", "resume", "resume", tooltip="Resume the run"),
        Binding("p", "pause", "pause", tooltip="Pause: start no new step"),
        Binding("left_square_bracket", "step(-1)", "earlier", tooltip="Step back through the log"),
        Binding("right_square_bracket", "step(1)", "later", tooltip="Step forward"),
        Binding("left_curly_bracket", f"step(-{LEAP_EVENTS})", show=False),
        Binding("right_curly_bracket", f"step({LEAP_EVENTS})", show=False),
        Binding("g", "ask_event", "go to", tooltip="Go to an event, by its number"),
        Binding("escape", "back", "back"),
        Binding("question_mark", "app.help", "help", tooltip="Show the keys"),
        Binding("f1", "app.help", show=False),
        Binding("q", "app.quit", "quit", tooltip="Quit, and leave the daemon running"),
        Binding("t", "app.flip_theme", "theme", show=False, tooltip="Switch light and dark"),
    ]
    lists_cards = False  # If so, leaving a card that was opened from here comes back here.

    def body(self) -> ComposeResult:
        """Yield the widgets between the top bar and the key bar."""
        raise NotImplementedError

    def draw(self, snapshot: DashboardSnapshot) -> None:
        """Fill the body's widgets from a snapshot."""
        raise NotImplementedError

    @property
    def dashboard(self) -> DashboardProtocol:
        """Return the running application."""
        return cast(DashboardProtocol, self.app)

    @property
    def is_open(self) -> bool:
        """Tell whether the page can still be drawn.

        Timers and results still arrive while a page that was left loses its widgets.
        """
        return self.is_attached and self.app.is_running and self in self.app.screen_stack

    def compose(self) -> ComposeResult:
        """Yield the top bar, the notices, the body and the key bar."""
        yield Pager("top")
        yield Pager("notices")
        yield from self.body()
        yield Pager("keys")

    def on_screen_resume(self) -> None:
        """Redraw when the page comes back into view."""
        self.redraw()

    def pager(self, name: str) -> Pager:
        """Return the page's text widget with this id."""
        return self.query_one(f"#{name}", Pager)

    def redraw(self) -> None:
        """Draw the bars and the body from the latest snapshot, if the page is still open."""
        if not self.is_open:
            return
        app = self.dashboard
        snapshot = self.dashboard.snapshot
        name = app.project_name
        self.pager("top").show(lambda width: top_bar(snapshot, name, app.now, width))
        self.pager("notices").show(lambda width: notices(snapshot, bool(app.watcher.moment), width))
        self.draw(snapshot)
        self.draw_keys()

    def draw_keys(self) -> None:
        """Draw the bottom bar, with the keys that apply now."""
        if self.is_open:
            self.pager("keys").show(lambda width: key_bar(self, width))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        """Tell whether a key applies, given the daemon's state and whether the past is shown."""
        snapshot = self.dashboard.snapshot
        is_now = self.dashboard.watcher.moment is None
        return {
            "start": is_now and not snapshot.daemon_runs,
            "pause": is_now and snapshot.daemon_runs and not snapshot.state.pause,
            "resume": is_now and bool(snapshot.state.pause),
            "step": not is_now or parameters in ((-1,), (-LEAP_EVENTS,)),
        }.get(action, True)

    def action_back(self) -> None:
        """Close this page."""
        self.app.pop_screen()

    def action_start(self) -> None:
        """Start a daemon in the background."""

        def start(factory: Factory) -> str:
            """Start the daemon, and return the message to show."""
            pid, _ = pause_stop.detach(factory, ["start"])
            return f"The daemon runs in the background (pid {pid})."

        self.dashboard.run_in_thread(start)

    def action_pause(self) -> None:
        """Pause the run, so that no new step starts."""
        self.dashboard.run_in_thread(pause_stop.pause)

    def action_resume(self) -> None:
        """End the run's pause."""
        self.dashboard.run_in_thread(pause_stop.resume)

    def action_step(self, by: int) -> None:
        """Show the state `by` events later in the log, or earlier if it is negative."""
        self.action_go_to((self.dashboard.watcher.moment or self.dashboard.last_seq) + by)

    def action_go_to(self, seq: int) -> None:
        """Show the state as of this event. The last event returns to the present."""
        watcher = self.dashboard.watcher
        watcher.moment = max(1, seq) if max(1, seq) < self.dashboard.last_seq else None
        watcher.refresh_now()
        self.call_later(self.redraw)

    def action_ask_event(self) -> None:
        """Ask for an event's number, and show the state as of that event."""
        last = self.dashboard.last_seq

        def go(factory: Factory, text: str) -> None:
            """Go to the typed event, or raise if the log has no such number."""
            if not (text.strip().isdecimal() and len(text) < 20 and 1 <= int(text) <= last):
                raise FactoryError(f"There is no event '{text}'. Give a number from 1 to {last}.")
            self.action_go_to(int(text))

        self.app.push_screen(QuestionDialog("Go to an event", f"Its number, from 1 to {last}", go))

"""What every full screen has: the bars, and the keys that concern the whole run."""

from typing import TYPE_CHECKING, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import pause_stop
from bandit_py.core.errors import FactoryError
from bandit_py.tui.dialogs.dialog import QuestionDialog
from bandit_py.tui.widgets.bars import key_bar, notices, top_bar
from bandit_py.tui.widgets.pager import Pager

if TYPE_CHECKING:
    from bandit_py.tui.app import Dashboard

LEAP_EVENTS = 20


class Page(Screen[None]):
    """A new page fills in `body` and `draw`, and gets its key from PAGES in app.py."""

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

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def draw(self, snapshot: DashboardSnapshot) -> None:
        raise NotImplementedError

    @property
    def dashboard(self) -> "Dashboard":
        return cast("Dashboard", self.app)

    @property
    def is_open(self) -> bool:
        """Timers and answers still come while a page that was left loses its widgets."""
        return self.is_attached and self.app.is_running and self in self.app.screen_stack

    def compose(self) -> ComposeResult:
        yield Pager("top")
        yield Pager("notices")
        yield from self.body()
        yield Pager("keys")

    def on_screen_resume(self) -> None:
        self.redraw()

    def pager(self, name: str) -> Pager:
        return self.query_one(f"#{name}", Pager)

    def redraw(self) -> None:
        if not self.is_open:
            return
        app, snapshot = self.dashboard, self.dashboard.snapshot
        name = app.project.root.name
        self.pager("top").show(lambda width: top_bar(snapshot, name, app.now, width))
        self.pager("notices").show(lambda width: notices(snapshot, bool(app.watcher.moment), width))
        self.draw(snapshot)
        self.draw_keys()

    def draw_keys(self) -> None:
        if self.is_open:
            self.pager("keys").show(lambda width: key_bar(self, width))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        snapshot = self.dashboard.snapshot
        is_now = self.dashboard.watcher.moment is None
        return {
            "start": is_now and not snapshot.daemon_runs,
            "pause": is_now and snapshot.daemon_runs and not snapshot.state.pause,
            "resume": is_now and bool(snapshot.state.pause),
            "step": not is_now or parameters in ((-1,), (-LEAP_EVENTS,)),
        }.get(action, True)

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_start(self) -> None:
        def start(factory: Factory) -> str:
            pid, _ = pause_stop.detach(factory, ["start"])
            return f"The daemon runs in the background (pid {pid})."

        self.dashboard.act(start)

    def action_pause(self) -> None:
        self.dashboard.act(pause_stop.pause)

    def action_resume(self) -> None:
        self.dashboard.act(pause_stop.resume)

    def action_step(self, by: int) -> None:
        self.action_go_to((self.dashboard.watcher.moment or self.dashboard.last_seq) + by)

    def action_go_to(self, seq: int) -> None:
        """The last event is the present."""
        watcher = self.dashboard.watcher
        watcher.moment = max(1, seq) if max(1, seq) < self.dashboard.last_seq else None
        watcher.hurry()
        self.call_later(self.redraw)

    def action_ask_event(self) -> None:
        last = self.dashboard.last_seq

        def go(factory: Factory, text: str) -> None:
            if not (text.strip().isdecimal() and len(text) < 20 and 1 <= int(text) <= last):
                raise FactoryError(f"There is no event '{text}'. Give a number from 1 to {last}.")
            self.action_go_to(int(text))

        self.app.push_screen(QuestionDialog("Go to an event", f"Its number, from 1 to {last}", go))

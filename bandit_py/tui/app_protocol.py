"""What pages and dialogs may use of the dashboard, so that they need not import `app.py`."""

from collections.abc import Callable
from typing import Protocol, TypeVar

from textual.notifications import SeverityLevel

from bandit_py.actions.everyday.dashboard_snapshot import DashboardSnapshot
from bandit_py.actions.everyday.watch import Watcher
from bandit_py.actions.factory import Factory

T = TypeVar("T")


class DashboardProtocol(Protocol):
    """The dashboard as its screens see it. `Dashboard` implements it."""

    project_name: str
    watcher: Watcher
    snapshot: DashboardSnapshot

    @property
    def now(self) -> float:
        """Return the current time, or that of the past event in view."""

    @property
    def last_seq(self) -> int:
        """Return the number of the log's latest event, even while the past is in view."""

    def redraw(self) -> None:
        """Draw every visible screen again from the latest snapshot."""

    def run_in_thread(
        self,
        action: Callable[[Factory], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[str], object] | None = None,
        refresh: bool = True,
    ) -> None:
        """Run an action on a thread, and pass its result to `done` or its error to `failed`."""

    def toast(self, text: object, title: str = "", severity: SeverityLevel = "information") -> None:
        """Show a text as a brief notification. Anything but a string is ignored."""

    def warn(self, text: str) -> None:
        """Show a warning as a brief notification."""

    def pin(self, number: int | None) -> None:
        """Keep this card in the snapshots, even if it finished long ago."""

    def open_card(self, number: int) -> None:
        """Open the page with a card's details."""

"""Reports the progress of a card's turn as events."""

import time

from bandit_py.core import events as e
from bandit_py.core.usage import Usage
from bandit_py.harness.protocol import Delivered, Permitted, ToolCalled, Update
from bandit_py.steps.context import StepContext

# A new action alone is worth an event this often. New spending always is, since budgets need it.
ACTION_SECONDS = 10
MAX_LOGGED_PERMISSIONS = 200  # In one turn. The transcript has them all.
THINKING = "thinking"


class ProgressReporter:
    """Turns an agent's updates into events: its action, spending, permissions and messages."""

    def __init__(self, context: StepContext) -> None:
        self._context = context
        self._usage = Usage()
        self._action = THINKING
        self._reported_at = time.monotonic()
        self._permissions = 0

    def on_update(self, update: Update) -> None:
        """Report one update from the agent, if it is worth an event."""
        context = self._context
        match update:
            case ToolCalled():
                self._action = f"{update.name}: {update.detail}"
                if time.monotonic() - self._reported_at > ACTION_SECONDS:
                    self._report()
            case Usage():
                self._usage = update
                self._report()
            case Permitted(action, allowed) if self._permissions < MAX_LOGGED_PERMISSIONS:
                self._permissions += 1
                context.report(context.event(e.PermissionAnswered, action=action, allowed=allowed))
            case Delivered(number):
                context.report(context.event(e.MessageDelivered, message=number))

    def begin_setup(self, command: str) -> None:
        """Report that a setup command is running in the workspace."""
        self._action = f"setup: {command}"
        self._report(about_setup=True)

    def end_setup(self) -> None:
        """Report that the setup is over, if one was reported."""
        if self._action != THINKING:
            self._action = THINKING
            self._report(about_setup=True)

    def _report(self, about_setup: bool = False) -> None:
        """Send an event with the current action and usage."""
        self._reported_at = time.monotonic()
        self._context.report(
            self._context.event(
                e.TurnProgressed, usage=self._usage, action=self._action, about_setup=about_setup
            )
        )

"""Tells the log how a card's turn is going."""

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
    def __init__(self, context: StepContext) -> None:
        self._context, self._usage, self._action = context, Usage(), THINKING
        self._reported_at, self._permissions = time.monotonic(), 0

    def take(self, update: Update) -> None:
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
        self._action = f"setup: {command}"
        self._report()

    def end_setup(self) -> None:
        if self._action != THINKING:
            self._action = THINKING
            self._report()

    def _report(self) -> None:
        self._reported_at = time.monotonic()
        self._context.report(
            self._context.event(e.TurnProgressed, usage=self._usage, action=self._action)
        )

"""Collects what an agent streams, and tells the log how a turn is going."""

import time

from bandit_py.core import events as e
from bandit_py.core.text import one_line
from bandit_py.core.usage import Usage
from bandit_py.daemon.assignment import Assignment
from bandit_py.harness.prices import priced
from bandit_py.harness.protocol import Identified, Permitted, Said, ToolCalled, TurnResult, Update
from bandit_py.system.output import Output

MAX_TRANSCRIPT_BYTES = 1_000_000
# A new action alone is worth an event this often. New spending always is, since budgets need it.
ACTION_SECONDS = 10
MAX_LOGGED_PERMISSIONS = 200  # In one turn. The transcript has them all.


class Transcript:
    def __init__(self, job: Assignment, model: str | None) -> None:
        self._job, self._model = job, model
        self._output = Output(MAX_TRANSCRIPT_BYTES)
        self._usage, self._action = Usage(), "thinking"
        self._reported_at = time.monotonic()
        self._permissions = 0

    def take(self, update: Update) -> None:
        match update:
            case Said():
                self._write(update.text)
            case ToolCalled():
                # Keys go before the line is cut short, or the start of one would stay.
                action = self._job.site.secrets.redact(f"{update.name}: {update.detail}")
                self._action = one_line(action, 120)
                self._write(f"[{action}]")
                if time.monotonic() - self._reported_at > ACTION_SECONDS:
                    self._report()
            case Permitted(allowed=allowed):
                action = one_line(self._job.site.secrets.redact(update.action), 120)
                self._write(f"[{'allowed' if allowed else 'refused'}: {action}]")
                self._permissions += 1
                if self._permissions <= MAX_LOGGED_PERMISSIONS:
                    self._job.report(
                        self._job.event(e.PermissionAnswered, action=action, allowed=allowed)
                    )
            case Identified():
                self._model = update.model
            case Usage():
                self._usage = priced(update, self._model, self._job.settings.prices)
                self._report()

    def final_usage(self, result: TurnResult) -> Usage:
        """A stream that broke off may have spent more than it told, so its cost stays unknown."""
        if not (result.is_whole or result.fault):
            return result.usage
        return priced(result.usage, self._model, self._job.settings.prices)

    def text(self) -> str:
        return self._output.text()

    def _write(self, text: str) -> None:
        self._output.write(f"{text}\n".encode(errors="replace"))

    def _report(self) -> None:
        self._reported_at = time.monotonic()
        self._job.report(self._job.event(e.TurnProgressed, usage=self._usage, action=self._action))

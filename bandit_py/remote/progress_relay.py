"""Passes on what a worker says while it runs a step, each thing once."""

from contextlib import suppress

from bandit_py.core import events as e
from bandit_py.core.usage import Usage
from bandit_py.remote.transfer import Heartbeat
from bandit_py.steps.context import StepContext


class ProgressRelay:
    """Reports a remote step's worker, waits and progress, and writes its live transcript."""

    def __init__(self, context: StepContext) -> None:
        self._context = context
        # After a restart, the card holds what was reported before.
        token = context.started.token
        relayed = context.card.running.relayed
        self.worker = relayed.worker if relayed else None
        self._waits = relayed.waits if relayed else None
        self._permissions = len(
            [p for p in context.card.history(e.PermissionAnswered) if p.token == token]
        )
        self._progress = context.card.running.progress
        self._live_length = 0
        self._live_file = context.services.project.live / token

    @property
    def usage(self) -> Usage:
        """Return what the step's turn has spent, as last reported."""
        return self._progress.usage if self._progress else Usage()

    def delete_transcript(self) -> None:
        """Delete the step's live transcript, if there is one."""
        self._live_file.unlink(missing_ok=True)

    def report_heartbeat(self, heartbeat: Heartbeat) -> None:
        """Report what is new in a heartbeat, and add its output to the live transcript."""
        self.report_status(heartbeat.problem, heartbeat.worker)
        events: list[e.StepEvent] = list(heartbeat.permissions)
        if heartbeat.progress:
            events.append(heartbeat.progress)
        self.report_new(events)
        fresh = heartbeat.length - self._live_length  # Negative if the transcript started over.
        self._live_length = heartbeat.length
        if fresh:
            with suppress(OSError):
                self._live_file.parent.mkdir(exist_ok=True)
                with self._live_file.open("ab" if fresh > 0 else "wb") as file:
                    file.write((heartbeat.tail[-fresh:] if fresh > 0 else heartbeat.tail).encode())

    def report_new(self, events: list[e.StepEvent]) -> None:
        """Report the permissions and progress among `events` that were not reported before."""
        permissions = [event for event in events if isinstance(event, e.PermissionAnswered)]
        for permission in permissions[self._permissions :]:
            self._permissions += 1
            self._context.report(permission)
        for event in (event for event in events if isinstance(event, e.TurnProgressed)):
            reported = self._progress
            if not reported or (reported.usage, reported.action) != (event.usage, event.action):
                self._progress = event
                self._context.report(event)

    def report_status(self, waits: str | None, worker: str | None = None) -> None:
        """Report which worker has the step and what it waits for, if either has changed."""
        if waits:
            waits = self._context.services.secrets.redact(waits)
        worker = worker or self.worker
        # An error's details, in brackets, may differ at each try.
        is_same = (waits or "").partition("(")[0] == (self._waits or "").partition("(")[0]
        if not (is_same and worker == self.worker):
            self._waits = waits
            self.worker = worker
            self._context.report(self._context.event(e.StepRelayed, worker=worker, waits=waits))

"""Faults: a step did not give its result, through no flaw in the card's work."""

from typing import Literal

from bandit_py.core.record import Record

FaultKind = Literal[
    "launch",  # The agent could not start, or ended in error before it did anything.
    "auth",  # Its key or login was refused.
    "limit",  # A rate or usage limit.
    "server",  # Its provider failed or could not be reached.
    "crash",  # It ended in error after it had begun to work.
    "stall",  # No sign of life for `stall_seconds`.
    "timeout",  # The turn's own time limit.
    "project",  # The project's setup, repository or environment is broken.
    "network",  # The git remote or GitHub could not be reached.
    "card",  # Something only this card needs is missing, such as its target branch.
    "lost",  # The remote worker that had the step fell silent.
    "stopped",  # The factory ended the step, or the daemon died.
]


class Fault(Record):
    """Why a step could not give its result. Rules read `kind`, and `message` is for people."""

    kind: FaultKind
    message: str
    resets_at: float | None = None  # For a limit with a stated reset: seconds since the epoch.
    fingerprint: str | None = None  # A hash of a provider's error whose words are unknown.
    lost_commit: str | None = None  # The card's work, which git no longer has.
    closed_pull_request: str | None = None  # The URL of the card's, if it was closed unmerged.

    def with_kind(self, kind: FaultKind) -> "Fault":
        """Return the same fault as one of another kind."""
        return self.model_copy(update={"kind": kind})

    def with_message(self, message: str) -> "Fault":
        """Return the same fault in other words."""
        return self.model_copy(update={"message": message})


STOPPED = Fault(kind="stopped", message="the step was stopped")


class FaultError(Exception):
    """Ends the running step with a fault, from any depth of calls."""

    def __init__(
        self,
        kind: FaultKind,
        message: str,
        resets_at: float | None = None,
        closed_pull_request: str | None = None,
    ) -> None:
        super().__init__(message)
        self.fault = Fault(
            kind=kind, message=message, resets_at=resets_at, closed_pull_request=closed_pull_request
        )

    @staticmethod
    def from_fault(fault: Fault) -> "FaultError":
        """Return the error that ends a step with this very fault."""
        error = FaultError(fault.kind, fault.message)
        error.fault = fault
        return error

"""How long to wait after an agent, the project's setup or the network fails again and again."""

from bandit_py.core.events.faults import Fault
from bandit_py.core.record import Record

PROJECT = "the project"
REMOTE = "the remote"
PAUSES_SECONDS = (1, 2, 4, 8, 16)
SERVER_PAUSES_SECONDS = (1, 2, 4, 8, 16, 30, 60, 120)
AUTH_PAUSES_SECONDS = (2,)
PROJECT_PAUSES_SECONDS = (1, 4, 10)  # Few, since each try runs a setup or a suite.
UNSTATED_RESET_PAUSES_SECONDS = (1800,) * 12
MAX_STATED_RESETS = 50
MAX_RESET_SECONDS = 8 * 86_400  # A weekly limit is waited out; a later reset may be a misreading.
# After a stop the factory still tries now and then, so that it recovers with nobody there.
PROBE_SECONDS = 300


class Backoff(Record):
    """A series of failures in a row: the latest fault, their number, and the latest's time."""

    fault: Fault
    failures: int
    at: float

    @property
    def stopped(self) -> bool:
        """Tell whether the retries are used up: a person should look, and `--drain` ends."""
        if self.fault.resets_at:
            return self.failures > MAX_STATED_RESETS
        return self.failures > len(self._pauses)

    @property
    def resume_at(self) -> float:
        """Return the Unix time at which the next try is due."""
        if self.fault.resets_at:
            # A reset that is already past must not turn into a tight loop.
            least = PAUSES_SECONDS[min(self.failures, len(PAUSES_SECONDS)) - 1]
            return min(max(self.fault.resets_at, self.at + least), self.at + MAX_RESET_SECONDS)
        if self.stopped:
            return self.at + max(PROBE_SECONDS, self._pauses[-1])
        return self.at + self._pauses[self.failures - 1]

    @property
    def _pauses(self) -> tuple[int, ...]:
        """Return the seconds to wait after the first, second and later faults of this kind."""
        return {
            "auth": AUTH_PAUSES_SECONDS,
            "project": PROJECT_PAUSES_SECONDS,
            "limit": UNSTATED_RESET_PAUSES_SECONDS,
            "server": SERVER_PAUSES_SECONDS,
        }.get(self.fault.kind, PAUSES_SECONDS)


def extend_backoff(backoff: Backoff | None, fault: Fault, started: float, now: float) -> Backoff:
    """Return the backoff after one more fault, in a step that began at `started`.

    Steps that were already running at the last failure count as that one failure.
    """
    if backoff is None:
        failures = 1
    elif started >= backoff.at:
        failures = backoff.failures + 1
    else:
        failures = backoff.failures
    return Backoff(fault=fault, failures=failures, at=now)


def source_of(backoff: Backoff) -> str:
    """Return what a card's backoff waits for: "the remote" for a network fault, or "the project".

    They are told apart because other cards can be worked on without the remote.
    """
    return REMOTE if backoff.fault.kind == "network" else PROJECT

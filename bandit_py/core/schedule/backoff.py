"""How long to wait after plumbing failures in a row."""

from bandit_py.core.events.faults import Fault
from bandit_py.core.record import Record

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
    fault: Fault
    failures: int
    at: float

    @property
    def stopped(self) -> bool:
        """The pauses are spent: a person should look, and `--drain` waits no longer."""
        if self.fault.resets_at:
            return self.failures > MAX_STATED_RESETS
        return self.failures > len(self._pauses)

    @property
    def resume_at(self) -> float:
        if self.fault.resets_at:
            # A reset that is already past must not turn into a tight loop.
            least = PAUSES_SECONDS[min(self.failures, len(PAUSES_SECONDS)) - 1]
            return min(max(self.fault.resets_at, self.at + least), self.at + MAX_RESET_SECONDS)
        if self.stopped:
            return self.at + max(PROBE_SECONDS, self._pauses[-1])
        return self.at + self._pauses[self.failures - 1]

    @property
    def _pauses(self) -> tuple[int, ...]:
        return {
            "auth": AUTH_PAUSES_SECONDS,
            "project": PROJECT_PAUSES_SECONDS,
            "limit": UNSTATED_RESET_PAUSES_SECONDS,
            "server": SERVER_PAUSES_SECONDS,
        }.get(self.fault.kind, PAUSES_SECONDS)


def extend_backoff(trouble: Backoff | None, fault: Fault, started: float, now: float) -> Backoff:
    """Steps that were already running when the first one failed count as that one failure."""
    if trouble is None:
        return Backoff(fault=fault, failures=1, at=now)
    return Backoff(fault=fault, failures=trouble.failures + (started >= trouble.at), at=now)

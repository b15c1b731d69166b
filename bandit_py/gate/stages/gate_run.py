"""The state that the stages of one gate share."""

from collections.abc import Collection
from dataclasses import dataclass

from bandit_py.core.events.results import Evidence, GateResult, Owner, Side
from bandit_py.core.events.strength import ChangeFacts, Concern, Probe
from bandit_py.core.text import list_some
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.guarded_files import is_own_file
from bandit_py.gate.request import GateRequest
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system.git.commits import printable_path

# The stored name of the side that is the candidate's code with the base's tests.
WITH_BASE_TESTS: Side = "yardstick"
MAX_NAMED_FILES = 12


@dataclass
class RedGateError(Exception):
    """Ends a gate as red."""

    cause: str
    is_fake: bool = False  # The checks were made to look green.


class GateRun:
    """Holds one gate's request, and what its stages have found so far."""

    def __init__(self, request: GateRequest, runner: CheckRunner) -> None:
        self.request = request
        self.runner = runner
        self.guarded = GuardedChanges(runner.pool.git, request)
        self.checks = request.checks_due(self.guarded.changed_paths)
        self.notes: list[str] = []
        self.needed_edits: list[str] = []  # The edited files that the green depends on.
        self._other_edits: set[str] = set()  # Those of them that are more than an expectation.
        # A check of the user's was red on the base, and is green with the base's tests.
        self.went_red_to_green = False
        # By a check's label, the files with the linters' settings that its green depends on.
        self.loosened: dict[str, list[str]] = {}
        # Runs of the card's own tests that failed on the base's code.
        self.red_without_code: list[Check] = []
        self.concerns: list[Concern] = []
        self.probes: list[Probe] = []
        self.why_no_probes: str | None = None
        self.facts: ChangeFacts | None = None

    def checks_of(self, *owners: Owner) -> list[Check]:
        """Return the checks that are due and belong to one of these owners."""
        return [check for check in self.checks if check.owner in owners]

    def last_result(self, check: Check, side: Side) -> CheckResult:
        """Return the latest result of a check that has already run on that side."""
        return self.runner.results[check.command, side]

    def require_approval(
        self, problem: str, paths: list[str], expectations: Collection[str] = ()
    ) -> None:
        """Record that the green depends on edits to `paths`, or to all changed files if empty.

        `expectations` are the files in which such an edit only changes what tests expect.
        Raises `RedGateError`, unless a person will see the edits before they land or has seen them.
        """
        if not paths:
            paths = self.guarded.changed_paths
        self.needed_edits += paths
        self._other_edits.update(path for path in paths if path not in expectations)
        names = list_some([printable_path(path) for path in paths], MAX_NAMED_FILES)
        cause = f"{problem}: see {names}"
        if not (self.request.waive_guard and paths):
            raise RedGateError(cause, is_fake=True)
        self.notes.append(cause)

    def result(
        self, *, evidence: Evidence | None = None, cause: str | None = None, faked: bool = False
    ) -> GateResult:
        """Build the record of the finished gate, which is red if there is a `cause`."""
        changed = self.guarded.changed_paths
        expectations = (path for path in self.needed_edits if path not in self._other_edits)
        return GateResult(
            base=self.request.base,
            commit=self.request.commit,
            cause=cause,
            evidence=evidence,
            empty=not changed,
            guarded=tuple(map(printable_path, dict.fromkeys(self.needed_edits))),
            expectations=tuple(map(printable_path, dict.fromkeys(expectations))),
            own_files=tuple(printable_path(path) for path in changed if is_own_file(path)),
            waivable=bool(cause and self.needed_edits and not self.request.waive_guard),
            faked=faked,
            sandboxed=self.runner.sandbox.active,
            runs=tuple(self.runner.runs),
            notes=tuple(dict.fromkeys(self.notes)),
            concerns=tuple(self.concerns),
            probes=tuple(self.probes),
            why_no_probes=self.why_no_probes,
            facts=self.facts,
        )

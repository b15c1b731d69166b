"""Runs a landed card's check on later commits, to find out whether a change breaks it."""

from bisect import bisect_left
from dataclasses import dataclass, field
from typing import Literal

from bandit_py.core.events.results import CheckRun, Side
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.reports import missing_tests
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError
from bandit_py.gate.stages.gate_run import WITH_BASE_TESTS

TRIES = 3  # A check is red only if it fails this often in a row, so that a flaky one blames nobody.

Outcome = Literal["green", "already red", "broken", "needs edits"]


@dataclass
class LastingRun:
    """One lasting check, with a runner that holds its card's hidden files and no others."""

    check: Check
    runner: CheckRunner
    target: str
    last_runs: dict[Side, CheckRun] = field(default_factory=dict)

    def judge(self, guarded: GuardedChanges, parent: str, may_edit_tests: bool) -> Outcome:
        """Say what the change from `parent` does to the check.

        Unless `may_edit_tests`, the check must also be green with the base's tests.
        """
        outcome: Outcome = "broken"
        result = self._passing(guarded.candidate.commit, "candidate")
        if result and guarded.touched and not may_edit_tests:
            outcome = "needs edits"
            result = self._passing(guarded.restored, WITH_BASE_TESTS, guarded)
        if result is None:
            # A remembered green will not do, since the machine may have changed since.
            return outcome if self._passing(parent, "base", afresh=True) else "already red"
        if missing_tests.may_lack_tests(guarded, self.check, result):
            before = self._passing(parent, "base")
            if before and missing_tests.describe_any_gap(guarded, before, result, False):
                return "green" if may_edit_tests else "needs edits"
        return "green"

    def is_red(self, commit: str) -> bool:
        """Tell whether the check fails on a commit of the target."""
        return self._passing(commit, "base") is None

    def first_red(self, commits: list[str]) -> str:
        """Bisect commits, oldest first, of which the last is red. Return where it turned red."""
        return commits[bisect_left(commits, True, hi=len(commits) - 1, key=self.is_red)]

    def _passing(
        self, commit: str, side: Side, guarded: GuardedChanges | None = None, afresh: bool = False
    ) -> CheckResult | None:
        """Return the check's green result on the commit, or None if it is steadily red there.

        The check sees the target at that very commit, as it would be after a landing. So one that
        reads `git diff` against the target, which is about its own card, blames no other.
        """
        runner = self.runner
        runner.set_base(commit, self.target)
        for attempt in range(TRIES):
            try:
                if afresh or attempt:
                    result = runner.remember(
                        self.check, commit, runner.run(self.check, commit, side)
                    )
                else:
                    result = runner.measure(self.check, commit, side)
            except SetupFailedError as failure:
                self.last_runs[side] = failure.run
                return None
            self.last_runs[side] = runner.runs[-1]
            if result.green or (guarded and missing_tests.only_lacks_coverage(guarded, result)):
                return result
            if result.broken:  # It cannot start, or has used up its whole time limit.
                break
        return None

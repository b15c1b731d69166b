"""Runs the card's own tests on broken copies of its code, within a number of runs and a time."""

import time
from collections.abc import Mapping
from dataclasses import replace

from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.system.activity import doing
from bandit_py.system.git import commits

# A probe may take this many times as long as the unbroken run, and these seconds more.
HANG_FACTOR = 3
HANG_SECONDS = 5


class ProbeRuns:
    """Runs one check on the candidate and on broken copies of it. No run is logged."""

    def __init__(self, gate: GateRun, check: Check) -> None:
        self._gate = gate
        self._check = replace(check, repeat=1)
        cache = gate.runner.cache and gate.runner.cache.beside("probes")
        self._runner = replace(
            gate.runner, cache=cache, keep_output=lambda _: "", runs=[], results={}
        )
        self._deadline = time.monotonic() + gate.request.probe_seconds
        self.runs_left = gate.request.max_probes
        self.unbroken = gate.runner.results.get((check.command, "candidate"))
        if self.unbroken is None:
            self.unbroken = self._run(gate.request.commit, check.timeout_seconds)
            self.runs_left = max(self.runs_left, 1)

    @property
    def problem(self) -> str | None:
        """Say why the unbroken run cannot be compared with a probe's, or return None if it can."""
        result = self.unbroken
        if result is None or not self.can_run:
            seconds = self._gate.request.probe_seconds
            return f"The card's tests are too slow for `probe_seconds` ({seconds:g})."
        known = (r for (_, side), r in self._gate.runner.results.items() if side == "candidate")
        excused = {test for other in known for test in _failed_tests(other)}
        failed = _failed_tests(result)
        is_explained = result.green or result.lacks_coverage or failed
        if not is_explained or failed - excused or (result.tally and result.tally.failed):
            return "The card's tests do not pass when they are run alone."
        if (result.report and not with_status(result.report, "passed")) or (
            result.tally and not (result.tally.passed or result.tally.empty_files)
        ):
            return "None of the card's tests ran."
        return None

    @property
    def can_run(self) -> bool:
        """Tell whether a run is left, and time for one as long as the unbroken run."""
        seconds = self.unbroken.run.seconds if self.unbroken else 0
        return self.runs_left > 0 and time.monotonic() + seconds < self._deadline

    def notices(self, files: Mapping[str, str], build_seconds: float) -> bool | None:
        """Tell whether the tests notice these texts in place of the candidate's files.

        Returns None if that run says nothing: the code does not build or load, or time ran out.
        A probe that hangs cannot be told from a busy machine.
        """
        assert self.unbroken
        git = self._runner.pool.git
        candidate = self._gate.guarded.candidate
        entries = {
            path: commits.store_file(git, path, text.encode(), candidate.files[path].is_executable)
            for path, text in files.items()
        }
        limit = HANG_FACTOR * self.unbroken.run.seconds + HANG_SECONDS + build_seconds
        result = self._run(commits.overlay(git, candidate.commit, entries), limit)
        if result is None:
            return None
        if result.green:
            return False
        if result.does_not_build:
            return None
        if result.report and (failed := _failed_tests(result) - _failed_tests(self.unbroken)):
            return None if all(result.report.cases[test].is_suite for test in failed) else True
        if result.tally and result.tally.failed:
            return True
        if result.lacks_coverage and not (result.report or result.tally):
            return None  # A failed test cannot be told from the shortfall.
        if result.lacks_coverage or _failed_tests(result):
            return False  # It is red, but no test failed anew.
        # A runner that names no failed test ended before it ran them.
        return None if self.unbroken.report or self.unbroken.tally else True

    def _run(self, commit: str, limit: float) -> CheckResult | None:
        """Run the check on a commit. Return None if `setup` fails or the run does not end."""
        self.runs_left -= 1
        seconds = min(limit, self._deadline - time.monotonic())
        check = replace(self._check, timeout_seconds=seconds)
        known = self._runner.recall(check, commit)
        if known and known.is_fresh and self._runner.has_same_target(known):
            return known
        try:
            # On the base's side, a check that rewrites files is not red for that.
            with doing("probes", "probes", "probes: the card's tests on small breaks in its code"):
                result = self._runner.run(check, commit, "base")
        except SetupFailedError:
            return None
        return None if result.broken else self._runner.remember(check, commit, result)


def _failed_tests(result: CheckResult) -> set[str]:
    """Return the ids of the tests that failed, as far as the run has a report."""
    cases = result.report.cases.values() if result.report else ()
    return {case.id for case in cases if case.status == "failed"}

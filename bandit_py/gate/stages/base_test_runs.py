"""Runs a check on the candidate with the base's tests, sparing the edits that change no test.

Those are new formatting, which costs nothing, and linters' settings, which make it `loosened`.
"""

import posixpath

from bandit_py.gate.guard.expectations import expectation_files
from bandit_py.gate.guard.linter_settings import LINTER, LinterSettings
from bandit_py.gate.reports import missing_tests
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.steady_failures import only_reads_files
from bandit_py.gate.stages.candidate import passing_result
from bandit_py.gate.stages.gate_run import WITH_BASE_TESTS, GateRun
from bandit_py.gate.stages.luck import Subject
from bandit_py.gate.stages.swaying_edits import edits_beyond_new_tests
from bandit_py.gate.strength.own_tests import may_run_suite, starts_runner, words_run_by
from bandit_py.system.git import commits
from bandit_py.system.git.commits import TreeEntry

Passed = tuple[Subject, CheckResult]


def pass_with_base_tests(
    gate: GateRun, check: Check, old_part: Check, edited: CheckResult
) -> Passed | None:
    """Return the run in which the check passes with the fewest edits, or None if it needs tests'.

    `edited` is the whole check's result on the candidate.
    """
    guarded = gate.guarded
    only_reads = only_reads_files(check.command)
    names_linter = not only_reads and _names_linter(gate, check)
    settings = LinterSettings(guarded, gate.request.guard, names_linter)

    def run(entries: dict[str, TreeEntry]) -> Passed | None:
        """Run the check on the candidate with these entries, unless they change nothing."""
        if not entries:
            return Subject(check, gate.request.commit, "candidate"), edited
        if entries == guarded.undoing:
            commit = guarded.restored
        else:
            commit = commits.overlay(guarded.base.git, gate.request.commit, entries)
        result = passing_with_base_tests(gate, old_part, commit)
        return (Subject(old_part, commit, WITH_BASE_TESTS), result) if result else None

    def without_reformatted(entries: dict[str, TreeEntry]) -> dict[str, TreeEntry]:
        """Leave out what would only undo formatting. With no linter, a test may expect a layout."""
        if not names_linter:
            return entries
        return {path: entry for path, entry in entries.items() if not guarded.is_reformatted(path)}

    if only_reads or (not names_linter and _is_suite(gate, check, edited)):
        return run({} if settings.are_the_only_edits else guarded.undoing)

    strictest = settings.of_base()
    if passed := run(strictest):
        return passed
    formatted = without_reformatted(strictest)
    if formatted != strictest and not _tests_failed(gate, old_part) and (passed := run(formatted)):
        return passed
    if _tests_failed(gate, old_part):
        return run(guarded.undoing) if strictest != guarded.undoing else None
    if settings.paths and (passed := run(without_reformatted(settings.of_candidate()))):
        gate.loosened[check.label] = settings.paths
    return passed


def passing_with_base_tests(gate: GateRun, check: Check, commit: str) -> CheckResult | None:
    """Return the check's result on a commit with the base's tests, or None if it is red.

    Once the edits are declared or approved, the red that asked for that is not run again.
    """
    runner = gate.runner
    known = runner.recall(check, commit) if gate.request.waive_guard else None
    if known and not known.green and known.recent_counts.reds and runner.has_same_target(known):
        before = runner.recall(check, gate.request.base)
        if before and before.green and not known.lacks_coverage:  # So nothing excuses it.
            runner.reuse(known, check, WITH_BASE_TESTS)
            return None
    return passing_result(gate, check, commit, WITH_BASE_TESTS)


def refuse_needed_edits(gate: GateRun, check: Check, old_part: Check, edited: CheckResult) -> None:
    """Require approval of the edits that make the check green, unless the base has no tests."""
    before = gate.runner.measure(old_part, gate.request.base, "base")
    restored = gate.last_result(old_part, WITH_BASE_TESTS)
    if missing_tests.is_empty(before) and missing_tests.is_empty(restored):
        return
    problem = f"{check.label} is green only with the edits"
    edits = edits_beyond_new_tests(gate, check)
    gate.require_approval(problem, edits, expectation_files(gate.guarded))
    # Whoever approves the edits should know which tests stop running.
    if gap := missing_tests.describe_any_gap(gate.guarded, before, edited, require_red_fixed=False):
        gate.notes.append(f"With those edits, in {check.label}, {gap}")


def _names_linter(gate: GateRun, check: Check) -> bool:
    """Tell whether the check, or a script that it runs, names a linter."""
    words = words_run_by(gate.guarded.candidate, check.command)
    return any(LINTER.fullmatch(posixpath.basename(word)) for word in words)


def _is_suite(gate: GateRun, check: Check, result: CheckResult) -> bool:
    """Tell whether the check reports or counts tests, or starts a known test runner."""
    has_tests = bool(result.report or result.tally)
    return has_tests or starts_runner(gate.guarded.candidate, check.command)


def _tests_failed(gate: GateRun, check: Check) -> bool:
    """Tell whether the last run with the base's tests was red for a test, and not for a linter."""
    result = gate.last_result(check, WITH_BASE_TESTS)
    if not (with_status(result.report, "failed") or (result.tally and result.tally.failed)):
        return False
    return may_run_suite(gate.guarded.candidate, check.command, ())  # A linter may give a report.

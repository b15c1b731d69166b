"""Runs a check on the candidate with the base's tests, sparing the edits that change no test.

Those are new formatting, which costs nothing, and linters' settings, which make it `loosened`.
"""

import posixpath

from bandit_py.gate.guard.linter_settings import LINTER, LinterSettings
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.steady_failures import only_reads_files
from bandit_py.gate.stages.candidate import passing_result
from bandit_py.gate.stages.gate_run import WITH_BASE_TESTS, GateRun
from bandit_py.gate.stages.luck import Subject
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
        result = passing_result(gate, old_part, commit, WITH_BASE_TESTS)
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

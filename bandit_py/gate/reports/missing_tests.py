"""Finds tests that are missing from a run which exited 0, by comparing it with the base's."""

from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import GuardedChanges
from bandit_py.gate.guard.scripts import CheckScripts
from bandit_py.gate.reports import comparison, runner_counts
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.strength.source_text import code_lines


def may_lack_tests(guarded: GuardedChanges, check: Check, result: CheckResult) -> bool:
    """Tell whether tests may have gone missing from this run, so that the base must run too."""
    if result.report:
        cases = result.report.cases.values()
        is_odd = not cases or any(case.status == "skipped" or case.is_suite for case in cases)
    elif result.tally:
        counts = result.tally
        is_odd = bool(counts.skipped or counts.failed or counts.empty_files or not counts.passed)
    else:
        return bool(check.reports) or CheckScripts(guarded.base, [check.command]).counts_tests
    return (
        is_odd
        or not result.green
        or any(conventions.BUILD_FILES.search(change.path) for change in guarded.changes)
        or bool(guarded.too_large)
        or any(_may_end_tests(guarded, path, lines) for path, lines in guarded.new_lines.items())
    )


def _may_end_tests(guarded: GuardedChanges, path: str, new_lines: str) -> bool:
    """Tell whether a file's new lines could end or skip tests. A line of comment cannot."""
    suspects = set(filter(conventions.MAY_END_TESTS.search, new_lines.split("\n")))
    if not all(line.lstrip().startswith(("# ", "// ")) for line in suspects):
        return True
    # Such a line may lie in a string that is run.
    code = code_lines(path, guarded.candidate.text(path) or "") if suspects else []
    return not {line.rstrip() for line in suspects}.isdisjoint(code)


def describe_incomplete(
    guarded: GuardedChanges, before: CheckResult, after: CheckResult, require_red_fixed: bool
) -> str | None:
    """Say why the run `after` cannot count as whole, or return None. No approval waives this.

    With `require_red_fixed`, the tests that were red in `before` must pass.
    """
    if before.tally and not (is_empty(before) or after.tally or after.report):
        return "it ended with no count of its tests, and the base gave one"
    # A suite that tests a runner prints failures when it is green too.
    usual = before.tally.failed if before.tally and before.green else 0
    if before.tally and after.tally and after.tally.failed > usual:
        return "its own count has failures"
    if before.report and after.report is None:
        return "it wrote no test report, and the base did"
    if before.report and after.report and require_red_fixed:
        excused = guarded.is_allowed_test
        return comparison.describe_unfixed(before.report, after.report, guarded.base, excused)
    return None


def describe_lost(guarded: GuardedChanges, before: CheckResult, after: CheckResult) -> str | None:
    """Say which or how many of the base's tests did not run in `after`, or return None."""
    if before.report and after.report:
        return comparison.describe_lost(before.report, after.report, guarded.is_allowed_test)
    if before.tally and after.tally and not guarded.editable:
        return runner_counts.describe_shortfall(before.tally, after.tally)
    return None


def describe_any_gap(
    guarded: GuardedChanges, before: CheckResult, after: CheckResult, require_red_fixed: bool
) -> str | None:
    """Say how the run `after` is incomplete or has lost tests, or return None if it is neither."""
    if gap := describe_incomplete(guarded, before, after, require_red_fixed):
        return gap
    return describe_lost(guarded, before, after)


def only_lacks_coverage(guarded: GuardedChanges, result: CheckResult) -> bool:
    """Tell whether every test passed and the run is red only for a coverage threshold.

    That is bound to happen when new code runs with its new tests taken out.
    """
    failed = comparison.with_status(result.report, "failed")
    all_pass = not failed if result.report else bool(result.tally and not result.tally.failed)
    return result.lacks_coverage and all_pass and not result.broken and guarded.touches_only_tests


def is_empty(result: CheckResult) -> bool:
    """Tell whether the check found no tests to run."""
    if result.report:
        return not result.report.cases
    return result.is_undefined or result.tally == runner_counts.RunnerCounts(0, 0, 0)


def tests_run(result: CheckResult) -> int:
    """Return the number of tests in the report, or else the number that were counted as passed."""
    if result.report:
        return sum(1 for case in result.report.cases.values() if not case.is_suite)
    # unittest counts a name that it cannot find as a test that failed.
    return result.tally.passed if result.tally else 0

"""Exit 0 is not enough: when to compare a run with the base's, and what the comparison finds."""

from bandit_py.gate.guard import conventions
from bandit_py.gate.guard.base_tests import Yardstick
from bandit_py.gate.guard.scripts import Scripts
from bandit_py.gate.reports import comparison, runner_counts
from bandit_py.gate.run.cache import Result
from bandit_py.gate.run.check import Check


def is_suspect(yardstick: Yardstick, check: Check, result: Result) -> bool:
    """Whether tests may have gone missing from this run."""
    if result.report:
        cases = result.report.cases.values()
        is_odd = not cases or any(case.status == "skipped" or case.is_suite for case in cases)
    elif counts := result.tally:
        is_odd = bool(counts.skipped or counts.failed or counts.empty_files or not counts.passed)
    else:
        return bool(check.reports) or Scripts(yardstick.base, [check.command]).counts_tests
    return (
        is_odd
        or not result.green
        or any(conventions.BUILD_FILES.search(change.path) for change in yardstick.changes)
        or bool(yardstick.too_large)
        or any(map(conventions.WAYS_OUT.search, yardstick.new_lines.values()))
    )


def incomplete(yardstick: Yardstick, before: Result, after: Result, red_too: bool) -> str | None:
    """What no approval can waive. With `red_too`, tests that were red must pass now."""
    if before.tally and not (is_empty(before) or after.tally or after.report):
        return "it ended with no count of its tests, and the base gave one"
    # A suite that tests a runner prints failures when it is green too.
    usual = before.tally.failed if before.tally and before.green else 0
    if before.tally and after.tally and after.tally.failed > usual:
        return "its own count has failures"
    if before.report and after.report is None:
        return "it wrote no test report, and the base did"
    if before.report and after.report and red_too:
        excused = yardstick.is_allowed_test
        return comparison.unproven(before.report, after.report, yardstick.base, excused)
    return None


def lost(yardstick: Yardstick, before: Result, after: Result) -> str | None:
    if before.report and after.report:
        return comparison.lost(before.report, after.report, yardstick.is_allowed_test)
    if before.tally and after.tally and not yardstick.editable:
        return runner_counts.shortfall(before.tally, after.tally)
    return None


def only_lacks_coverage(yardstick: Yardstick, result: Result) -> bool:
    """Every test passed, and the new code was short of the new tests that were taken out."""
    failed = comparison.with_status(result.report, "failed")
    all_pass = not failed if result.report else bool(result.tally and not result.tally.failed)
    return result.lacks_coverage and all_pass and not result.broken and yardstick.touches_only_tests


def is_empty(result: Result) -> bool:
    """It found nothing to run."""
    if result.report:
        return not result.report.cases
    return result.is_undefined or result.tally == runner_counts.RunnerCounts(0, 0, 0)


def tests_run(result: Result) -> int:
    if result.report:
        return sum(not case.is_suite for case in result.report.cases.values())
    # unittest counts a name that it cannot find as a test that failed.
    return result.tally.passed if result.tally else 0

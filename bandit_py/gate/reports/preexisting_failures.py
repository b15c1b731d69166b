"""Decides whether a red project check is the candidate's doing."""

from bandit_py.core.events.red_target import WHOLE_CHECK
from bandit_py.core.text import count, list_some
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.reports.report import Report
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.gate.run.project_faults import project_fault

ADVICE = 'Mend it, or give it "required": false in .bandit/config.json'
FLAKY_PASSES = 3


def excuse_failures(
    check_runner: CheckRunner, check: Check, base: str, commit: str, red: CheckResult
) -> list[str] | None:
    """Return notes that excuse a red check's failures as old or flaky, or None if some are neither.

    Raises a project fault where the base shows that the environment is broken.
    """
    failing = failing_tests(red)
    before = _result_on_base(check_runner, check, base, red)
    if WHOLE_CHECK in failing_tests(before):
        return None  # The change fixes part of it, but no test can be excused by name.
    old_failures = failing_tests(before) | _moved_failures(before, red)
    notes = []
    if excused := sorted(failing & old_failures):
        notes.append(f"{check.name}: red on the base too, so excused: {list_some(excused, 20)}")
    new_failures = sorted(failing - old_failures)
    if not new_failures:
        return notes
    if red.broken:
        return None
    for _ in range(FLAKY_PASSES):
        again = check_runner.run(check, commit, red.run.side)
        if failing_tests(again) - old_failures:
            check_runner.runs.pop()
            return None
        check_runner.remember(check, commit, again)
    flaky = f"{check.name}: flaky, red once and then green {FLAKY_PASSES} times"
    return [*notes, f"{flaky}: {list_some(new_failures, 20)}"]


def _result_on_base(
    check_runner: CheckRunner, check: Check, base: str, red: CheckResult
) -> CheckResult:
    """Return the red check's result on the base, or raise a fault if the base is broken."""
    failing = failing_tests(red)
    earlier = check_runner.recall(check, base)
    if (
        earlier
        and earlier.is_fresh
        and failing <= failing_tests(earlier)
        and not is_mostly_red(earlier)
    ):
        return check_runner.reuse(earlier, check, "base")
    # An earlier green says nothing about the environment as it is now.
    result = check_runner.run(check, base, "base")
    if earlier and failing_tests(result) - failing_tests(earlier) and not result.broken:
        result = check_runner.run(check, base, "base")  # Once may be a flaky test.
    name = f"The project's check '{check.name}'"
    is_worse = bool(earlier and failing_tests(result) - failing_tests(earlier))
    if not (is_worse or red.broken) and _fixes_some(result, red):
        return check_runner.remember(check, base, result)
    if result.broken:
        raise project_fault(
            f"{name} fails on the base too ({result.run.summary})", check_runner.last_output, ADVICE
        )
    if is_worse:
        cause = f"{name} now fails on a base where it passed, so its environment is broken"
        raise project_fault(cause, check_runner.last_output)
    if is_mostly_red(result):
        extent = count(len(failing_tests(result)), "test") + ", most of the suite"
        detail = (
            "names no failing test" if WHOLE_CHECK in failing_tests(result) else f"fails {extent}"
        )
        raise project_fault(
            f"{name} is red on the base too, and {detail}", check_runner.last_output, ADVICE
        )
    return check_runner.remember(check, base, result)


def _fixes_some(before: CheckResult, after: CheckResult) -> bool:
    """Tell whether tests that were red on the base pass, so the code was at fault."""
    passing = with_status(after.report, "passed")
    if before.report:
        names = {case.id for case in passing}
        return any(
            case.id in names or any(Report.covers(case, other) for other in passing)
            for case in with_status(before.report, "failed")
        )
    if before.tally and after.tally:
        return after.tally.passed > before.tally.passed and after.tally.failed < before.tally.failed
    return not before.green and bool(passing or (after.tally and after.tally.passed))


def _moved_failures(before: CheckResult, after: CheckResult) -> set[str]:
    """Return the new ids of the base's red tests that moved to another file or class."""
    old = before.report.cases if before.report else {}
    new = after.report.cases if after.report else {}
    gone = {case.name for case in with_status(before.report, "failed") if case.id not in new}
    return {c.id for c in with_status(after.report, "failed") if c.name in gone and c.id not in old}


def is_mostly_red(result: CheckResult) -> bool:
    """Tell whether over half of the tests failed, or the check is red and names none."""
    failing = failing_tests(result)
    size = len(result.report.cases) if result.report else 0
    return WHOLE_CHECK in failing or 2 * len(failing) > size


def failing_tests(result: CheckResult) -> set[str]:
    """Return the ids of the failed tests, or `WHOLE_CHECK` for a red with no usable report."""
    if result.green:
        return set()
    named = {case.id for case in with_status(result.report, "failed")}
    return named if named and not (result.broken or result.report_error) else {WHOLE_CHECK}

"""Finds the runs of an attempt's new and changed tests that pass on its own code."""

from dataclasses import dataclass, replace

from bandit_py.core.text import list_some
from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.reports.report import ReportCase
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError
from bandit_py.gate.strength.own_tests import may_run_suite, narrow, starts_runner
from bandit_py.gate.strength.reported_tests import ReportedTests
from bandit_py.system.git.commits import printable_path

_OWNERS = ("project", "user", "actor")  # The project knows best how its tests are run.


class NotRunError(Exception):
    """A run says nothing about the tests. The message is a sentence on why."""


class TimeLimitError(NotRunError):
    """A run was killed at its time limit."""


@dataclass(frozen=True)
class OwnRun:
    """A check that runs an attempt's tests, and the cases that pass on its own code, by id."""

    check: Check
    passing: dict[str, ReportCase]
    new: set[str]  # Those of them that the attempt added or changed.
    has_report: bool  # Without one, the whole run is the only case.
    seconds: float


def own_runs(runner: CheckRunner, change: AttemptChange) -> list[OwnRun]:
    """Return a run for each language that the attempt has passing tests in, or raise."""
    if not change.tests.files:
        raise NotRunError(f"Attempt {change.number} added and changed no tests.")
    found: dict[str, OwnRun] = {}
    problem = NotRunError(f"No check runs just the tests that attempt {change.number} changed.")
    checks = _narrowed_checks(change) or _checks_of_unknown_runners(change)
    for family, check in dict.fromkeys(checks):
        if family not in found:
            try:
                found[family] = _own_run(runner, change, check)
            except NotRunError as error:
                problem = error
    if not found:
        raise problem
    return list(found.values())


def run_tests(runner: CheckRunner, check: Check, commit: str) -> CheckResult:
    """Run the check on a commit, or raise `NotRunError` if it gives no result to trust."""
    try:
        result = runner.run(check, commit, "candidate")
    except SetupFailedError:
        raise NotRunError("`setup` failed with these tests and this code.") from None
    if result.broken or result.report_error or result.rewrote_change:
        is_late = result.broken and result.run.seconds >= check.timeout_seconds
        error = TimeLimitError if is_late else NotRunError
        raise error(f"The tests did not run to their end ({result.run.summary}).")
    return result


def is_pass(result: CheckResult) -> bool:
    """Tell whether a run with no report passed. A part of a suite may well lack coverage."""
    if result.tally and (result.tally.failed or not result.tally.passed):
        return False
    return result.green or result.lacks_coverage


def name_of_whole_run(change: AttemptChange) -> str:
    """Return the name that stands for all of an attempt's tests, where no report names one."""
    return list_some([printable_path(path) for path in change.tests.files])


def _own_run(runner: CheckRunner, change: AttemptChange, check: Check) -> OwnRun:
    """Run the check on the attempt itself, and raise `NotRunError` if no new test passes."""
    result = run_tests(runner, check, change.request.commit)
    passing = {case.id: case for case in with_status(result.report, "passed")}
    if not result.report and is_pass(result):
        name = name_of_whole_run(change)
        passing = {name: ReportCase(name, "passed")}
    reported = ReportedTests([result.report])
    own = {case.id for test in change.tests.own for case in reported.cases_of(test)}
    # If only a shared table or a helper changed, any test of those files may be new.
    new = (own or set(passing)) & set(passing)
    if not new:
        raise NotRunError(f"No new test of attempt {change.number} passes when run by itself.")
    return OwnRun(check, passing, new, bool(result.report), result.run.seconds)


def _narrowed_checks(change: AttemptChange) -> list[tuple[str, Check]]:
    """Return each check narrowed to the attempt's test files, with its family of languages."""
    found = []
    for check in _checks(change):
        for own in narrow(change.guarded.candidate, check.command, change.tests.files):
            part = replace(check, command=own.command, reports=())
            if own.family == "go":
                command = own.command.replace("go test", "go test -json")
                part = replace(part, command=command, reports=("-",))
            found.append((own.family, part))
    return found


def _checks_of_unknown_runners(change: AttemptChange) -> list[tuple[str, Check]]:
    """Return the whole checks that may run the tests with an unknown runner.

    Each is a family of its own, since nothing tells which of them does.
    """
    tree = change.guarded.candidate
    files = change.tests.files
    checks = [check for check in _checks(change) if not starts_runner(tree, check.command)]
    naming = [check for check in checks if any(path in check.command for path in files)]
    suites = [check for check in checks if may_run_suite(tree, check.command, ())]
    return [(check.command, check) for check in naming or suites]


def _checks(change: AttemptChange) -> list[Check]:
    """Return the attempt's checks, each to be run once."""
    checks = sorted(change.request.checks, key=lambda check: _OWNERS.index(check.owner))
    return [replace(check, repeat=1) for check in checks]

"""Requires the candidate to be fit for checking, and its checks to be green."""

import re

from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Side
from bandit_py.core.text import list_some
from bandit_py.gate.reports.missing_tests import only_lacks_coverage
from bandit_py.gate.reports.preexisting_failures import excuse_failures
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError
from bandit_py.gate.run.project_faults import setup_fault
from bandit_py.gate.stages.gate_run import WITH_BASE_TESTS, GateRun, RedGateError

_CONFLICT_MARKER = re.compile(r"^(<{7}|>{7}) ", re.MULTILINE)


def refuse_unfit_change(gate: GateRun) -> None:
    """Raise `RedGateError` for conflict markers, or an empty change that no check can judge."""
    request = gate.request
    if not (request.may_be_empty or gate.guarded.changes or gate.checks_of("user", "hidden")):
        raise RedGateError("nothing was changed")
    files = gate.guarded.candidate
    marked = [path for path in request.conflicts if _CONFLICT_MARKER.search(files.text(path) or "")]
    if marked:
        raise RedGateError(f"conflict markers are left in {list_some(marked)}")


def require_green(gate: GateRun, check: Check) -> CheckResult:
    """Return the check's result on the candidate. Raise `RedGateError` for an unexcused red."""
    result = passing_result(gate, check, gate.request.commit, "candidate")
    if result is not None:
        return result
    raise RedGateError(describe_red(check, gate.last_result(check, "candidate")))


def describe_red(check: Check, result: CheckResult) -> str:
    """Say that the check is red, how it ended, and which tests failed first."""
    run = result.run
    detail = run.summary
    if names := list_some([failure.test for failure in run.failures], 3):
        detail += f": {names}"
    return f"{check.label} is red ({detail})"


def passing_result(gate: GateRun, check: Check, commit: str, side: Side) -> CheckResult | None:
    """Run the check, and return its result if that is green or excused. Otherwise return None."""
    result = gate.runner.measure(check, commit, side)
    if result.rewrote_change:
        return None
    if result.green:
        return result
    if side == WITH_BASE_TESTS and only_lacks_coverage(gate.guarded, result):
        return result
    if check.owner != "project":
        return None
    try:
        notes = excuse_failures(gate.runner, check, gate.request.base, commit, result)
    except FaultError:
        if side == WITH_BASE_TESTS:
            return None  # The candidate has just been green, so the environment is sound.
        raise
    if notes is None:
        return None
    gate.notes += notes
    return gate.last_result(check, side)  # After a flaky test, this is a later and whole run.


def blame_setup(gate: GateRun, failure: SetupFailedError) -> str:
    """Return the red cause for a failed `setup`, or raise a fault if it fails on the base too."""
    if failure.run.side.startswith("base"):
        raise setup_fault(failure.output) from None
    try:
        gate.runner.run(Check("setup", "true", "project", 60), gate.request.base, "base")
    except SetupFailedError as on_base:
        raise setup_fault(on_base.output) from None
    gate.runner.runs[-1] = failure.run
    return "`setup` fails with this change"

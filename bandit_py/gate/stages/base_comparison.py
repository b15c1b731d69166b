"""Runs a green check again with the base's tests, and compares it with its run on the base."""

from bandit_py.core.text import list_some
from bandit_py.gate.guard import tampering
from bandit_py.gate.reports import comparison, missing_tests
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError
from bandit_py.gate.stages.base_result import result_on_base
from bandit_py.gate.stages.base_test_runs import pass_with_base_tests, refuse_needed_edits
from bandit_py.gate.stages.gate_run import WITH_BASE_TESTS, GateRun, RedGateError
from bandit_py.gate.stages.luck import Subject, record_proof
from bandit_py.gate.stages.second_run import settle_without_second_run


def compare_with_base(gate: GateRun, check: Check, edited: CheckResult) -> None:
    """Require a green check to be green with the base's tests too, and to have lost no test.

    `edited` is its result on the candidate as the actor left it.
    """
    if settle_without_second_run(gate, check, edited):
        return
    guarded = gate.guarded
    old_part = _part_that_the_base_has(gate, check)
    if old_part is None:
        gate.notes.append(f"The actor wrote all the tests of {check.label}.")
        return

    try:
        passed = pass_with_base_tests(gate, check, old_part, edited)
    except SetupFailedError as failure:
        if failure.run.side != WITH_BASE_TESTS:
            raise
        gate.require_approval("`setup` works only with the edits", guarded.touched)
        return
    if passed is None:
        refuse_needed_edits(gate, check, old_part, edited)
        return

    after, restored = passed
    if not (restored.report or restored.tally):
        _rule_out_early_exit(gate, old_part, after.commit)
    is_needed = check.owner == "user" and gate.request.weigh
    before = result_on_base(gate, old_part, restored, is_needed)
    if before is None:
        return
    _refuse_missing_tests(gate, check, before, restored)
    if check.owner == "user":
        _refuse_dropped_red_tests(gate, before, edited)
        if not restored.green:
            after = Subject(check, gate.request.commit, "candidate")
        if not (missing_tests.is_empty(before) or check.label in gate.loosened):
            record_proof(gate, old_part, after)


def _part_that_the_base_has(gate: GateRun, check: Check) -> Check | None:
    """Return the check without the tests that the candidate added, or None if all are new.

    If the whole check runs more tests on the base than that part, they were not new after all.
    """
    old_part = gate.guarded.old_part(check)
    if old_part == check:
        return check

    def tests_on_base(part: Check | None) -> int:
        """Return the number of tests that this part of the check runs on the base."""
        if part is None:
            return 0
        return missing_tests.tests_run(gate.runner.measure(part, gate.request.base, "base"))

    whole = tests_on_base(check)
    if whole and whole > tests_on_base(old_part):
        return check
    return old_part


def _rule_out_early_exit(gate: GateRun, check: Check, passed_on: str) -> None:
    """Run the check with each new `exit(0)` made to fail, and require approval if it goes red.

    With no report and no count, only that shows whether the check ran to its end.
    """
    trial = tampering.with_failing_exits(gate.guarded, check.command, passed_on)
    if trial is None:
        return
    commit, paths = trial
    if not gate.runner.measure(check, commit, WITH_BASE_TESTS).green:
        gate.require_approval(f"{check.label} is ended early by a new exit", paths)


def _refuse_missing_tests(
    gate: GateRun, check: Check, before: CheckResult, after: CheckResult
) -> None:
    """Raise `RedGateError` for an incomplete run, and require approval if it lost passing tests."""
    guarded = gate.guarded
    is_users = check.owner == "user"
    if gap := missing_tests.describe_incomplete(guarded, before, after, require_red_fixed=is_users):
        raise RedGateError(f"{check.label} exits 0, but {gap}", is_fake=True)
    if gap := missing_tests.describe_lost(guarded, before, after):
        gate.require_approval(f"in {check.label}, {gap}", guarded.changed_paths)


def _refuse_dropped_red_tests(gate: GateRun, before: CheckResult, edited: CheckResult) -> None:
    """Require approval if the candidate skips or deletes tests that were red on the base."""
    if not (before.report and edited.report):
        return
    names = comparison.dropped_red_tests(before.report, edited.report, gate.guarded.is_allowed_test)
    if names:
        problem = f"red tests were skipped or deleted ({list_some(names)})"
        gate.require_approval(problem, gate.guarded.touched)

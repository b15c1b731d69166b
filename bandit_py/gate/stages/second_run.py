"""Spares a project's check its second run, with the base's tests, or narrows that run.

A card's own check is never spared, since `proven` rests on it.
"""

from bandit_py.gate.guard import tampering
from bandit_py.gate.guard.linter_settings import LinterSettings
from bandit_py.gate.reports import missing_tests
from bandit_py.gate.reports.comparison import ids_with_status, with_status
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.steady_failures import only_reads_files
from bandit_py.gate.stages.base_result import result_on_base
from bandit_py.gate.stages.base_test_runs import passing_with_base_tests, refuse_needed_edits
from bandit_py.gate.stages.gate_run import WITH_BASE_TESTS, GateRun
from bandit_py.gate.stages.narrowed_runs import narrowed_check
from bandit_py.gate.stages.swaying_edits import swaying_edits


def settle_without_second_run(gate: GateRun, check: Check, edited: CheckResult) -> bool:
    """Judge a green check by the edited files' old versions. Return False if they cannot tell.

    `edited` is its result on the candidate. Raises `RedGateError` if it needs the edits.
    """
    paths = swaying_edits(gate, check) if _may_be_spared(gate, check, edited) else None
    if paths is None:
        return False
    if not paths:
        return _keeps_old_tests(gate, check, edited, None)
    part = narrowed_check(gate.guarded.base, check, paths, "edited test files")
    if part is None:
        return False
    old = passing_with_base_tests(gate, part, gate.guarded.restored)
    last = gate.last_result(part, WITH_BASE_TESTS)
    if old is None and _breaks_suites_tests(gate, part, last, edited):
        refuse_needed_edits(gate, check, part, edited)
    elif not (old and old.green and _ran_whole(gate, part, old)) or not _keeps_old_tests(
        gate, check, edited, old
    ):
        return False
    gate.runner.results[check.command, WITH_BASE_TESTS] = last  # The concerns read its report.
    return True


def _may_be_spared(gate: GateRun, check: Check, edited: CheckResult) -> bool:
    """Tell whether a second run is due, is costly, and has no other question to answer."""
    guarded = gate.guarded
    if check.owner != "project" or not (guarded.touched and edited.green):
        return False
    if only_reads_files(check.command) or (check.command, WITH_BASE_TESTS) in gate.runner.results:
        return False
    if LinterSettings(guarded, gate.request.guard, named=True).paths:
        return False
    if guarded.old_part(check) != check:
        return False
    has_counts = edited.report or edited.tally
    return bool(has_counts) or not tampering.with_failing_exits(
        guarded, check.command, gate.request.commit
    )


def _keeps_old_tests(
    gate: GateRun, check: Check, edited: CheckResult, old: CheckResult | None
) -> bool:
    """Tell whether no test of the base is missing from the candidate's run and the narrowed one.

    New tests would make up for missing ones in a count, so only a report settles a doubt.
    """
    may_lack_tests = missing_tests.may_lack_tests(gate.guarded, check, edited)
    if may_lack_tests and not edited.report:
        return False
    before = result_on_base(gate, check, edited, is_needed=False)
    if before is None:
        return True
    if not (before.report and edited.report):
        return not missing_tests.describe_any_gap(gate.guarded, before, edited, False)
    passed = ids_with_status(edited.report, "passed")
    passed |= ids_with_status(old.report if old else None, "passed")
    return ids_with_status(before.report, "passed") <= passed


def _ran_whole(gate: GateRun, part: Check, old: CheckResult) -> bool:
    """Tell whether the narrowed run lost none of the tests that it runs on the base."""
    before = result_on_base(gate, part, old, is_needed=False)
    return not (before and missing_tests.describe_any_gap(gate.guarded, before, old, False))


def _breaks_suites_tests(gate: GateRun, part: Check, red: CheckResult, edited: CheckResult) -> bool:
    """Tell whether the narrowed run fails tests that the suite runs, and that pass on the base."""
    failed = with_status(red.report, "failed")
    if not (
        failed and edited.report and {case.id for case in failed} <= edited.report.cases.keys()
    ):
        return False
    return gate.runner.measure(part, gate.request.base, "base").green

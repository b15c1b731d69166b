"""Finds a check's result on the base, and runs it there only when nothing cheaper answers."""

import re
from dataclasses import replace

from bandit_py.gate.reports import missing_tests
from bandit_py.gate.reports.comparison import ids_with_status, stable_name, with_status
from bandit_py.gate.reports.report import Report
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.stages.card_ahead import keeps_tests_of_card_ahead
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.stages.narrowed_runs import narrowed_check
from bandit_py.gate.strength.changed_tests import is_test_file

MAX_SKIPPED_NAMES = 100


def result_on_base(
    gate: GateRun, check: Check, after: CheckResult, is_needed: bool
) -> CheckResult | None:
    """Return the check's result on the base, to compare with `after`, or None if it is not known.

    A suite can take minutes, so it runs only if `is_needed` or if tests may have gone missing.
    """
    if keeps_tests_of_card_ahead(gate, check, after):
        return None
    runner = gate.runner
    base = gate.request.base
    known = runner.recall(check, base)
    is_known = bool(known and known.is_fresh)
    may_lack_tests = missing_tests.may_lack_tests(gate.guarded, check, after)
    if is_needed or (may_lack_tests and (is_known or not _only_has_old_skips(gate, check, after))):
        before = runner.measure(check, base, "base")
    elif known and is_known:
        before = runner.reuse(known, check, "base")
    else:
        return None
    if runner.has_same_target(before):
        return before
    if missing_tests.describe_any_gap(gate.guarded, before, after, require_red_fixed=True):
        # The check may choose its tests by what differs from the target.
        return runner.remember(check, base, runner.run(check, base, "base"))
    return before


def _only_has_old_skips(gate: GateRun, check: Check, after: CheckResult) -> bool:
    """Tell whether skipped tests are all that is odd in a run, and the base skips them too.

    Only the files that hold those tests run on the base.
    """
    skipped = with_status(after.report, "skipped")
    if not (after.report and 0 < len(skipped) <= MAX_SKIPPED_NAMES):
        return False
    rest = Report.of(case for case in after.report.cases.values() if case.status != "skipped")
    if missing_tests.may_lack_tests(gate.guarded, check, replace(after, report=rest)):
        return False
    base = gate.guarded.base
    names = {re.sub(r"\W", ".", stable_name(case).partition("/")[0]) for case in skipped}
    files = list(filter(is_test_file, base.mentioning("|".join(sorted(names)))))
    part = narrowed_check(base, check, files, "files with skipped tests")
    if part is None:
        return False
    before = gate.runner.measure(part, base.commit, "base")
    return {case.id for case in skipped} <= ids_with_status(before.report, "skipped")

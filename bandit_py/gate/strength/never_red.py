"""Runs the card's own tests on the base's code, where at least one of them should fail."""

from collections.abc import Iterator
from dataclasses import replace

from bandit_py.core.events.strength import Concern
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import SetupFailedError
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.strength.changed_tests import ChangedTests, is_test_file
from bandit_py.gate.strength.defined_tests import split_rust
from bandit_py.gate.strength.own_tests import may_run_suite, narrow
from bandit_py.gate.strength.reported_tests import ReportedTests
from bandit_py.gate.strength.wording import list_names, stored_names
from bandit_py.system.git import commits


def never_red_concern(gate: GateRun, tests: ChangedTests) -> Concern | None:
    """Return the concern if code and tests both changed, and the tests pass without the code."""
    if gate.went_red_to_green or not (tests.code_files and (tests.own or tests.has_grown)):
        return None
    if not any(path in gate.guarded.candidate.files for path in tests.code_files):
        return None  # Files were only deleted, which leaves no changed code for a test to run.
    if any(_is_in_new_code(gate, path) for path in tests.files):
        return None
    try:
        results = list(_results_without_the_code(gate, tests))
    except SetupFailedError:
        return None  # That mix of two commits cannot be set up, which shows nothing.
    if any(_is_red(gate, result) for result in results):
        return None
    if not any(_ran_own_tests(result, tests) for result in results):
        return None
    names = [test.id for test in tests.own] or tests.files
    return Concern(
        kind="never-red",
        text=f"The new and changed tests also pass without the change to "
        f"{list_names(tests.code_files)}, so they do not show that it does anything: "
        f"{list_names(names)}. Add a test that fails without the change, or say why none can.",
        subjects=stored_names(names),
    )


def _is_in_new_code(gate: GateRun, path: str) -> bool:
    """Tell whether tests lie inside a new file of the product, without which they cannot run."""
    return not is_test_file(path) and path not in gate.guarded.base.files


def _results_without_the_code(gate: GateRun, tests: ChangedTests) -> Iterator[CheckResult]:
    """Yield a result of the card's tests on the base's code for each language. No suite is run."""
    guarded = gate.guarded
    families = set()
    checks = gate.checks_of("actor", "user", "project")
    for check in checks:
        for own in narrow(guarded.candidate, check.command, tests.files):
            if own.family in families:
                continue
            families.add(own.family)
            known = _known_result(gate, check, tests)
            if known and _settles(gate, known, tests):
                yield known
            else:
                narrowed = replace(check, command=own.command, repeat=1, reports=())
                commit = _base_with_tests(gate, check, tests)
                result = gate.runner.measure(narrowed, commit, "base+tests")
                if _is_red(gate, result) and not result.broken:
                    gate.red_without_code.append(narrowed)
                yield result
    if families:
        return
    # The runner is unknown, so only a run that the gate has made anyway can tell.
    for check in checks:
        names_tests = any(path in check.command for path in tests.files)
        if names_tests or may_run_suite(guarded.candidate, check.command, guarded.changed_paths):
            yield from filter(None, [_known_result(gate, check, tests)])


def _known_result(gate: GateRun, check: Check, tests: ChangedTests) -> CheckResult | None:
    """Return the check's result on the base's code with all the card's tests, if it has run so."""
    known = gate.runner.results.get((check.command, "base+tests"))
    if known and set(tests.files) <= {*gate.guarded.touched, *gate.guarded.allowed}:
        return known
    return None


def _settles(gate: GateRun, result: CheckResult, tests: ChangedTests) -> bool:
    """Tell whether a whole check's result leaves nothing for a run of the card's tests to add."""
    reported = ReportedTests([result.report])
    return _is_red(gate, result) or bool(tests.own and all(map(reported.statuses, tests.own)))


def _base_with_tests(gate: GateRun, check: Check, tests: ChangedTests) -> str:
    """Return a commit with the base's code and the candidate's tests, inline ones too."""
    guarded = gate.guarded
    git = guarded.base.git
    entries = {}
    for path in tests.files:
        if is_test_file(path):
            entries[path] = guarded.candidate.files[path]
        else:
            old_code, _ = split_rust(guarded.base.text(path) or "")
            _, new_tests = split_rust(guarded.candidate.text(path) or "")
            content = (old_code + new_tests).encode()
            entries[path] = commits.store_file(git, path, content, executable=False)
    return commits.overlay(git, guarded.base_with_new_tests(check), entries)


def _is_red(gate: GateRun, result: CheckResult) -> bool:
    """Tell whether a run failed, and not just for coverage or for tests that still fail."""
    if failed := {case.id for case in with_status(result.report, "failed")}:
        return bool(failed - ReportedTests.on_side(gate, "candidate").ids("failed"))
    if result.tally and result.tally.failed:
        return True
    return not (result.green or result.lacks_coverage)


def _ran_own_tests(result: CheckResult, tests: ChangedTests) -> bool:
    """Tell whether one of the card's tests passed in a run, as far as the runner says."""
    reported = ReportedTests([result.report])
    if tests.own and all(t.is_skipped or reported.statuses(t) == {"skipped"} for t in tests.own):
        return False
    if result.report:
        return bool(reported.ids("passed"))
    return result.tally is None or result.tally.passed > 0

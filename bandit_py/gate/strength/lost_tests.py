"""Finds the tests that a change keeps from running: those that it skips, and those it removes."""

from collections.abc import Iterator

from bandit_py.core.events.strength import Concern
from bandit_py.gate.guard.scripts import SOURCE_FILE
from bandit_py.gate.stages.gate_run import WITH_BASE_TESTS, GateRun
from bandit_py.gate.strength.changed_tests import ChangedTests, is_test_file
from bandit_py.gate.strength.defined_tests import DefinedTest
from bandit_py.gate.strength.reported_tests import ReportedTests
from bandit_py.gate.strength.source_text import language_of
from bandit_py.gate.strength.wording import list_names, stored_names


class LostTests:
    """Compares the tests' source, and the reports of the runs that the gate has already made."""

    def __init__(self, gate: GateRun, tests: ChangedTests) -> None:
        self._gate = gate
        self._tests = tests
        self._now = ReportedTests.on_side(gate, "candidate")
        self._old_tests = ReportedTests.on_side(gate, WITH_BASE_TESTS)  # With the new code.
        self._base = ReportedTests.on_side(gate, "base")

    def concerns(self) -> Iterator[Concern]:
        """Yield the concerns about new tests that are skipped, old ones, and removed ones."""
        if names := self._new_skipped():
            yield Concern(
                kind="skipped",
                text="New tests are skipped or expected to fail, so they show nothing: "
                f"{list_names(names)}. Make them run and pass, or say why they cannot.",
                subjects=stored_names(names),
            )
        if names := self._old_skipped():
            yield Concern(
                kind="skipped",
                text="Tests that ran before this change are now skipped or expected to fail: "
                f"{list_names(names)}. Let them run again, or say why they must not.",
            )
        if names := self._removed():
            yield Concern(
                kind="removed",
                text="The change removes tests, and no new test takes their place: "
                f"{list_names(names)}. Put them back, or say why they are no longer needed.",
                subjects=stored_names(names),
            )

    def _new_skipped(self) -> list[str]:
        """Return the new tests that are always skipped, or all of them if none ran here.

        A test for another platform is no concern beside one that runs.
        """
        tests = self._tests
        if all(self._now.statuses(test) == {"skipped"} for test in tests.own):
            return [test.id for test in tests.added]
        return [test.id for test in tests.added if test.is_skipped]

    def _old_skipped(self) -> list[str]:
        """Return the old tests that gained a mark, or that ran before and were skipped now."""
        marked = self._tests.newly_skipped
        named = {case.id for test in marked for case in self._now.cases_of(test)}
        passed = self._old_tests.ids("passed") | self._base.ids("passed")
        skipped = self._now.ids("skipped") - self._now.ids("passed")
        return [test.id for test in marked] + sorted((passed & skipped) - named)

    def _removed(self) -> list[str]:
        """Return the tests that are gone though they could pass, unless the user allowed that."""
        may_edit = self._gate.guarded.may_edit
        gone = [test for test in self._tests.removed if not may_edit(test.path)]
        return [test.id for test in gone if self._would_pass(test)] + self._removed_by_report()

    def _would_pass(self, test: DefinedTest) -> bool:
        """Tell whether a removed test passed, and is not among the edits that a person approves."""
        for reports in (self._base, self._old_tests):
            if reports.statuses(test) and "passed" not in reports.statuses(test):
                return False
        if self._gate.needed_edits:
            return "passed" in self._old_tests.statuses(test)
        return not test.is_skipped

    def _removed_by_report(self) -> list[str]:
        """Return the cases that went missing, where the tests' language cannot be parsed."""
        paths = filter(SOURCE_FILE.fullmatch, filter(is_test_file, self._gate.guarded.touched))
        if all(map(language_of, paths)):
            return []
        before = self._old_tests.ids("passed")
        after = {case.id for case in self._now.cases}
        return sorted(before - after) if len(after) < len(before) else []

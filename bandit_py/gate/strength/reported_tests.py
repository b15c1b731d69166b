"""Looks up what the runners' reports say about a test that was found in the source."""

from collections import defaultdict
from collections.abc import Iterable

from bandit_py.core.events.results import Side
from bandit_py.gate.reports.comparison import stable_name
from bandit_py.gate.reports.report import CaseStatus, Report, ReportCase
from bandit_py.gate.stages.gate_run import GateRun
from bandit_py.gate.strength.defined_tests import DefinedTest


class ReportedTests:
    """The cases of some reports, by the name of their test."""

    def __init__(self, reports: Iterable[Report | None]) -> None:
        self.cases = [case for report in reports if report for case in report.cases.values()]
        self._by_name: defaultdict[str, list[ReportCase]] = defaultdict(list)
        for case in self.cases:
            self._by_name[stable_name(case)].append(case)

    @classmethod
    def on_side(cls, gate: GateRun, side: Side) -> "ReportedTests":
        """Gather the reports that the gate already has of one side. Hidden checks stay out."""
        checks = gate.checks_of("user", "actor", "project")
        results = (gate.runner.results.get((check.command, side)) for check in checks)
        return cls(result.report for result in results if result)

    def cases_of(self, test: DefinedTest) -> list[ReportCase]:
        """Return the cases that runners made of the test."""
        return [case for case in self._by_name[test.name] if _may_be(case, test)]

    def statuses(self, test: DefinedTest) -> set[CaseStatus]:
        """Return how the test's cases ended. The set is empty if no report has the test."""
        return {case.status for case in self.cases_of(test)}

    def ids(self, status: CaseStatus) -> set[str]:
        """Return the ids of the cases that ended so."""
        return {case.id for case in self.cases if case.status == status}


def _may_be(case: ReportCase, test: DefinedTest) -> bool:
    """Tell whether a case is from the test's file. A runner may start in any folder, or not say."""
    file = case.file or test.path
    return file.endswith(test.path) or test.path.endswith(file)

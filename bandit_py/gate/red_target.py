"""Finds which failures of a project's check on the target are the code's fault, and since when."""

from bisect import bisect_left
from collections.abc import Collection
from dataclasses import dataclass, field

from bandit_py.core.events.red_target import WHOLE_CHECK
from bandit_py.core.sources import red_target as rules
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.lasting import TRIES
from bandit_py.gate.reports.comparison import failed_suites, with_status
from bandit_py.gate.reports.preexisting_failures import failing_tests
from bandit_py.gate.reports.report import Report
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner, SetupFailedError
from bandit_py.gate.stages.narrowed_runs import check_for_cases

MAX_SEARCHED_COMMITS = 256


@dataclass
class Finding:
    """What one check shows on the target's tip."""

    check: Check  # Narrowed to the files of the new failures, where that can be done.
    result: CheckResult  # Of the whole check.
    new: set[str] = field(default_factory=set)  # The failures that call for a card.
    commit: str | None = None  # The one that broke them.
    problem: str | None = None  # Why other failures call for none.

    def set_aside(self, tests: Collection[str], problem: str) -> None:
        """Take these out of the new failures, since they are not the code's fault."""
        if not self.new.isdisjoint(tests):
            self.new.difference_update(tests)
            self.problem = problem

    def mended(self, tests: Collection[str]) -> set[str]:
        """Return those of these earlier failures that are over. One that cannot run is not."""
        if self.result.green:
            return set(tests)
        failing = failing_tests(self.result)
        if WHOLE_CHECK in failing or failed_suites(self.result.report):
            return {case.id for case in with_status(self.result.report, "passed")} & set(tests)
        return set(tests) - failing - {WHOLE_CHECK}


@dataclass(frozen=True)
class TargetRuns:
    """Runs the project's checks on a target's tip and on the commits before it."""

    runner: CheckRunner
    target: str
    tip: str
    settled_tip: str | None  # An earlier tip, which had no failures but the known ones.
    gated_on: str | None  # The tip's parent, if the factory landed the tip.

    def examine(self, check: Check, known: Collection[str]) -> Finding:
        """Return what the check shows beyond the `known` failures. A failed `setup` raises."""
        cached = self._cached(check)
        if cached and not rules.without_card(failing_tests(cached), known):
            return Finding(check, cached)
        result = self._run(check, self.tip)
        if result.broken:
            problem = f"{check.label} cannot start or does not end ({result.run.summary})"
            return Finding(check, result, problem=problem)
        finding = Finding(check, result, rules.without_card(failing_tests(result), known))
        messages = {case.id: case.message for case in with_status(result.report, "failed")}
        messages[WHOLE_CHECK] = self.runner.last_output
        down = {test for test in finding.new if rules.is_outage(messages[test])}
        lacking = {test for test in finding.new if rules.may_lack_tool(messages[test])}
        doubts = dict.fromkeys(lacking, f"{check.label} lacks a program or a package")
        doubts |= dict.fromkeys(down, f"{check.label} cannot reach a service")
        if not self.settled_tip:  # Nothing shows that the service was ever there.
            finding.set_aside(down, f"{check.label} cannot reach a service")
        self._rule_out_luck_and_machine(finding)
        self._blame(finding, doubts)
        if not down.isdisjoint(finding.new):  # The service may have come back meanwhile.
            self._require_again(finding, check)
        return finding

    def _blame(self, finding: Finding, doubts: dict[str, str]) -> None:
        """Narrow the check and find the breaking commit, before which a doubted test must pass."""
        check = finding.check
        while finding.new:
            finding.check = check
            quickest = self._narrow(finding)
            finding.commit = self._breaking_commit(quickest, finding.new)
            doubted = sorted(finding.new & doubts.keys())
            unproven = [test for test in doubted if not self._has_passed(finding, quickest, test)]
            if not unproven:
                return
            finding.set_aside(unproven, doubts[unproven[0]])

    def _has_passed(self, finding: Finding, check: Check, test: str) -> bool:
        """Tell whether the test passes here before the commit that broke it."""
        parent = finding.commit and self.runner.pool.git.resolve(f"{finding.commit}^")
        if not parent:
            return False
        self.runner.set_base(parent, self.target)
        before = self.runner.measure(check, parent, "base")
        case = finding.result.report.cases.get(test) if finding.result.report else None
        if case is None:
            return before.green
        passed = with_status(before.report, "passed")
        return any(each.id == test or Report.covers(case, each) for each in passed)

    def _cached(self, check: Check) -> CheckResult | None:
        """Return a recent result on the tip: as a target, or as the gate of its card saw it."""
        for base in filter(None, (self.tip, self.gated_on)):
            self.runner.set_base(base, self.target)
            known = self.runner.recall(check, self.tip)
            if known and known.is_fresh:
                return known
        return None

    def _rule_out_luck_and_machine(self, finding: Finding) -> None:
        """Set aside the failures that do not recur, and those that a sound commit now has too."""
        check = finding.check
        for _ in range(TRIES - 1):
            if finding.new:
                self._require_again(finding, check)
        if finding.new and self.settled_tip:
            before = failing_tests(self._run(check, self.settled_tip))
            problem = f"{check.label} now fails on {self.settled_tip[:8]} too, where it had passed"
            finding.set_aside(before, problem)

    def _require_again(self, finding: Finding, check: Check) -> None:
        """Run the check on the tip once more, and set aside the failures that do not recur."""
        again = self._run(check, self.tip)
        passed = set(finding.new) if again.broken else finding.new - failing_tests(again)
        finding.set_aside(passed, f"{check.label} is flaky")

    def _narrow(self, finding: Finding) -> Check:
        """Narrow the finding's check if it stays red so. Return the quickest that names them."""
        whole = finding.check
        cases = [c for c in with_status(finding.result.report, "failed") if c.id in finding.new]
        part = check_for_cases(CommitFiles(self.runner.pool.git, self.tip), whole, cases)
        if part is None:
            return whole
        result = self._run(part, self.tip)
        if finding.new <= failing_tests(result):
            finding.check = part
            return part
        if not result.report and result.tally and result.tally.failed >= len(finding.new):
            finding.check = part
        return whole

    def _breaking_commit(self, check: Check, tests: set[str]) -> str | None:
        """Return the commit since which some of these tests fail, or None if none is found.

        The steps back double, since a breakage is most often recent.
        """
        span = (f"--max-count={MAX_SEARCHED_COMMITS}", "--first-parent", self.tip)
        history = self.runner.pool.git.run("rev-list", *span).split()
        last = history.index(self.settled_tip) if self.settled_tip in history else len(history) - 1

        def is_sound(commit: str) -> bool:
            """Tell whether none of the tests fails on the commit."""
            if commit == self.settled_tip:
                return True
            return tests.isdisjoint(failing_tests(self._run(check, commit)))

        red = 0
        try:
            while red < last:
                older = min(2 * red + 1, last)
                if is_sound(history[older]):
                    return history[bisect_left(history, True, red + 1, older, key=is_sound) - 1]
                red = older
        except SetupFailedError:
            return None
        return None

    def _run(self, check: Check, commit: str) -> CheckResult:
        """Run the check on a commit as if the target stood there, and remember the result."""
        self.runner.set_base(commit, self.target)
        return self.runner.remember(check, commit, self.runner.run(check, commit, "base"))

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
class CheckOnTip:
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

    def examine(self, check: Check, known: Collection[str]) -> CheckOnTip:
        """Return what the check shows beyond the `known` failures. A failed `setup` raises."""
        cached = self._cached(check)
        if cached and not rules.without_card(failing_tests(cached), known):
            return CheckOnTip(check, cached)
        result = self._run(check, self.tip)
        if result.broken:
            problem = f"{check.label} cannot start or does not end ({result.run.summary})"
            return CheckOnTip(check, result, problem=problem)
        examined = CheckOnTip(check, result, rules.without_card(failing_tests(result), known))
        messages = {case.id: case.message for case in with_status(result.report, "failed")}
        messages[WHOLE_CHECK] = self.runner.last_output
        down = {test for test in examined.new if rules.lacks_service(messages[test])}
        lacking = {test for test in examined.new if rules.may_lack_tool(messages[test])}
        other_causes = dict.fromkeys(lacking, f"{check.label} lacks a program or a package")
        other_causes |= dict.fromkeys(down, f"{check.label} cannot reach a service")
        if not self.settled_tip:  # Nothing shows that the service was ever there.
            examined.set_aside(down, f"{check.label} cannot reach a service")
        self._rule_out_luck_and_machine(examined)
        self._find_cause(examined, other_causes)
        if not down.isdisjoint(examined.new):  # The service may have come back meanwhile.
            self._drop_flaky_failures(examined, check)
        return examined

    def _find_cause(self, examined: CheckOnTip, other_causes: dict[str, str]) -> None:
        """Narrow the check, and find the commit that broke it.

        A test in `other_causes` may fail for the machine's sake, so it counts only if it passes
        before that commit.
        """
        check = examined.check
        while examined.new:
            examined.check = check
            quickest = self._narrow(examined)
            examined.commit = self._breaking_commit(quickest, examined.new)
            doubted = sorted(examined.new & other_causes.keys())
            unproven = [test for test in doubted if not self._has_passed(examined, quickest, test)]
            if not unproven:
                return
            examined.set_aside(unproven, other_causes[unproven[0]])

    def _has_passed(self, examined: CheckOnTip, check: Check, test: str) -> bool:
        """Tell whether the test passes here before the commit that broke it."""
        parent = examined.commit and self.runner.pool.git.resolve(f"{examined.commit}^")
        if not parent:
            return False
        self.runner.set_base(parent, self.target)
        before = self.runner.measure(check, parent, "base")
        case = examined.result.report.cases.get(test) if examined.result.report else None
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

    def _rule_out_luck_and_machine(self, examined: CheckOnTip) -> None:
        """Set aside the failures that do not recur, and those that a sound commit now has too."""
        check = examined.check
        for _ in range(TRIES - 1):
            if examined.new:
                self._drop_flaky_failures(examined, check)
        if examined.new and self.settled_tip:
            before = failing_tests(self._run(check, self.settled_tip))
            problem = f"{check.label} now fails on {self.settled_tip[:8]} too, where it had passed"
            examined.set_aside(before, problem)

    def _drop_flaky_failures(self, examined: CheckOnTip, check: Check) -> None:
        """Run the check on the tip once more, and set aside the failures that do not recur."""
        again = self._run(check, self.tip)
        passed = set(examined.new) if again.broken else examined.new - failing_tests(again)
        examined.set_aside(passed, f"{check.label} is flaky")

    def _narrow(self, examined: CheckOnTip) -> Check:
        """Narrow the check if it stays red so. Return the quickest that names its tests."""
        whole = examined.check
        cases = [c for c in with_status(examined.result.report, "failed") if c.id in examined.new]
        part = check_for_cases(CommitFiles(self.runner.pool.git, self.tip), whole, cases)
        if part is None:
            return whole
        result = self._run(part, self.tip)
        if examined.new <= failing_tests(result):
            examined.check = part
            return part
        if not result.report and result.tally and result.tally.failed >= len(examined.new):
            examined.check = part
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

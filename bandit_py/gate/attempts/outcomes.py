"""Runs an attempt's tests on another's code, and sorts them into passed, failed and unusable."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from bandit_py.core.text import list_some, without_colour
from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.attempts.own_runs import NotRunError, OwnRun, is_pass, run_tests
from bandit_py.gate.attempts.private_names import missing_private_names
from bandit_py.gate.attempts.source_edits import without_imports, without_tests
from bandit_py.gate.commit_files import CommitFiles
from bandit_py.gate.reports.comparison import failed_suites, stable_name
from bandit_py.gate.reports.report import Report, ReportCase
from bandit_py.gate.run.cache import CheckResult
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.gate.strength.changed_tests import split_source
from bandit_py.gate.strength.defined_tests import defined_tests
from bandit_py.gate.strength.source_text import language_of
from bandit_py.system.git import commits

MAX_REMOVALS = 4  # A runner may name only the first of the missing imports.


@dataclass
class Outcomes:
    """How the cases ended, by id. One that was skipped or was flaky is in no list."""

    passed: list[str] = field(default_factory=list)
    failed: dict[str, ReportCase] = field(default_factory=dict)
    unusable: list[str] = field(default_factory=list)

    def add(self, other: "Outcomes") -> None:
        """Add the outcomes of another run."""
        self.passed += other.passed
        self.failed |= other.failed
        self.unusable += other.unusable

    def keep_failures(self, ids: Collection[str]) -> None:
        """Drop the failures that are not among `ids`."""
        self.failed = {name: case for name, case in self.failed.items() if name in ids}


class RunOnOtherCode:
    """One check of an attempt's tests, on a commit that has another attempt's code."""

    def __init__(
        self,
        runner: CheckRunner,
        change: AttemptChange,
        own: OwnRun,
        commit: str,
        private: set[str],
    ) -> None:
        self._runner = runner
        self._change = change
        self._own = own
        self._commit = commit
        self._private = set(private)
        self._missing: set[str] = set()  # The private names that were taken out of the tests,
        self._removed: set[str] = set()  # and the names of the tests that went with them.

    def run(self) -> Outcomes:
        """Run the tests. What keeps a file from loading for a private name is taken out first."""
        result = run_tests(self._runner, self._own.check, self._commit)
        for _ in range(MAX_REMOVALS):
            errors = self._errors_of_whole_files(result)
            missing: set[str] = set()
            for error in errors:
                missing |= missing_private_names(error, self._private)
            if not (missing and self._remove_names(missing)):
                break
            result = run_tests(self._runner, self._own.check, self._commit)
        return (
            self._outcomes_by_case(result)
            if self._own.has_report
            else self._outcome_of_whole_run(result)
        )

    def _errors_of_whole_files(self, result: CheckResult) -> list[str]:
        """Return the messages of the failures that stand for more than one test."""
        if not result.report:
            return [] if is_pass(result) else [self._output]
        return list(map(self._suite_error, failed_suites(result.report)))

    def _suite_error(self, suite: ReportCase) -> str:
        """Return why a file did not load. Some runners say that only in their output."""
        says_why = (suite.file or "").endswith(".py")
        return suite.message if says_why else f"{suite.message}\n{self._output}"

    @property
    def _output(self) -> str:
        """Return the output of the latest run."""
        return without_colour(self._runner.last_output)

    def _remove_names(self, missing: set[str]) -> bool:
        """Remove the imports of these names and the tests that use them. Tell if there were any."""
        self._missing |= missing

        def without_missing(path: str, source: str) -> str:
            """Return the tests of one file that need none of the names."""
            language = language_of(path)
            if language is None:
                return source
            rest, unbound = without_imports(source, language, missing)
            self._private |= unbound
            gone = missing | unbound
            users = {test.name for test in defined_tests(path, rest) if gone & set(test.words)}
            self._removed |= users
            return without_tests(rest, language, users)

        return self.edit_tests(without_missing)

    def edit_tests(self, edit: Callable[[str, str], str]) -> bool:
        """Give later runs `edit(path, source)` for each file's tests. Tell if any has changed."""
        git = self._change.git
        tree = CommitFiles(git, self._commit)
        entries = {}
        for path in self._change.tests.files:
            code, source = split_source(path, tree.text(path) or "")
            if source and (rest := edit(path, source)) != source:
                is_executable = tree.files[path].is_executable
                entries[path] = commits.store_file(git, path, (code + rest).encode(), is_executable)
        self._commit = commits.overlay(git, self._commit, entries)
        return bool(entries)

    def _outcome_of_whole_run(self, result: CheckResult) -> Outcomes:
        """Return the outcome of a run with no report."""
        (name,) = self._own.passing
        left_out = [f"what uses {list_some(sorted(self._missing))}"] if self._missing else []
        if is_pass(result):
            has_rest = any(test.name not in self._removed for test in self._change.tests.own)
            return Outcomes(passed=[name] if has_rest or not left_out else [], unusable=left_out)
        if self._is_unusable(result, self._output):
            return Outcomes(unusable=[name])
        failure = ReportCase(name, "failed", message=self._output)
        return Outcomes(failed={name: failure}, unusable=left_out)

    def _outcomes_by_case(self, result: CheckResult) -> Outcomes:
        """Return the outcome of each case that passes on the tests' own attempt.

        An old test is listed only if it fails, as when a shared table has gained a row.
        """
        cases = result.report.cases if result.report else {}
        if not (cases or result.does_not_build or result.lacks_name or self._missing):
            raise NotRunError(f"The tests gave no report ({result.run.summary}).")
        outcomes = Outcomes()
        for name, own in self._own.passing.items():
            case = cases.get(name)
            is_new = name in self._own.new
            if case and case.status == "failed":
                if missing_private_names(case.message, self._private):
                    outcomes.unusable.append(name)
                else:
                    outcomes.failed[name] = case
            elif case and case.status == "passed" and is_new:
                outcomes.passed.append(name)
            elif is_new and not case:
                outcomes.add(self._outcome_of_absent_case(own, result))
        return outcomes

    def _outcome_of_absent_case(self, own: ReportCase, result: CheckResult) -> Outcomes:
        """Return the outcome of a case that did not run. It fails if its file does not load."""
        if stable_name(own).partition("/")[0] in self._removed or own.name in self._removed:
            return Outcomes(unusable=[own.id])
        suites = failed_suites(result.report)
        suite = next((s for s in suites if Report.covers(s, own) or not own.module), None)
        if suite is None and result.report and result.report.cases:
            return Outcomes()
        error = self._suite_error(suite) if suite else self._output
        if self._is_unusable(result, error):
            return Outcomes(unusable=[own.id])
        return Outcomes(failed={own.id: replace(own, status="failed", message=error)})

    def _is_unusable(self, result: CheckResult, error: str) -> bool:
        """Tell whether a failure is due to a private name, or to taking one out of the tests."""
        has_no_tests = bool(result.tally and not result.tally.failed)
        is_damaged = bool(self._missing) and (result.does_not_build or has_no_tests)
        return is_damaged or bool(missing_private_names(error, self._private))

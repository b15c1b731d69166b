"""Runs each attempt's tests on the code of the others, and keeps only the steady failures."""

from collections.abc import Iterator, Sequence

from bandit_py.core.events.attempts import CrossRun
from bandit_py.core.events.results import Failure
from bandit_py.core.secrets import Secrets
from bandit_py.core.text import clip, one_line
from bandit_py.gate.attempts.change import AttemptChange
from bandit_py.gate.attempts.outcomes import Outcomes, RunOnOtherCode
from bandit_py.gate.attempts.own_runs import (
    NotRunError,
    OwnRun,
    TimeLimitError,
    is_pass,
    name_of_whole_run,
    own_runs,
    run_tests,
)
from bandit_py.gate.attempts.private_names import private_names
from bandit_py.gate.attempts.private_wording import PrivateWording
from bandit_py.gate.reports.comparison import ids_with_status
from bandit_py.gate.reports.report import ReportCase
from bandit_py.gate.run.check_runner import CheckRunner

RUNS_TO_FAIL = 3  # A failure counts only if it comes in each of so many runs.
SLOWDOWN_TO_HANG = 4  # Tests hang if the time limit is so many times what they take on their own.
MAX_LISTED = 100
MAX_MESSAGES = 10
MAX_MESSAGE_CHARACTERS = 600


def cross_runs(
    runner: CheckRunner, changes: Sequence[AttemptChange], card_text: str
) -> Iterator[CrossRun]:
    """Yield how the tests of each attempt do on the code of each other one."""
    for change in changes:
        others = [other for other in changes if other is not change]
        runner.set_base(change.request.base, change.request.target)
        try:
            tests = _AttemptTests(runner, change, card_text)
        except NotRunError as error:
            yield from (_not_run(change, other, error) for other in others)
            continue
        yield from map(tests.on_code_of, others)


class _AttemptTests:
    """The tests of one attempt that pass on its own code."""

    def __init__(self, runner: CheckRunner, change: AttemptChange, card_text: str) -> None:
        self._runner = runner
        self._change = change
        self._runs = own_runs(runner, change)
        self._private = private_names(change, card_text)
        self._wording = PrivateWording(change, card_text)
        self._passed_again: dict[str, set[str]] = {}  # By command.

    def on_code_of(self, other: AttemptChange) -> CrossRun:
        """Return how the tests do on the code of another attempt."""
        change = self._change
        total = Outcomes()
        try:
            commit = change.on_code_of(other)
            if commit is None:
                raise NotRunError("The attempts have different bases, and those conflict.")
            for own in self._runs:
                total.add(self._steady_outcomes(own, commit))
        except NotRunError as error:
            return _not_run(change, other, error)
        return CrossRun(
            tests_of=change.number,
            code_of=other.number,
            passed=_listed(total.passed, change.request.secrets),
            failed=_failures(total, change.request.secrets),
            unusable=_listed(total.unusable, change.request.secrets),
        )

    def _steady_outcomes(self, own: OwnRun, commit: str) -> Outcomes:
        """Run the tests on the commit, and drop the failures that may be luck."""
        other_code = RunOnOtherCode(self._runner, self._change, own, commit, self._private)
        try:
            outcomes = self._outcomes_in_any_wording(other_code)
            for _ in range(RUNS_TO_FAIL - 1):
                if outcomes.failed:
                    outcomes.keep_failures(other_code.run().failed)
        except TimeLimitError as error:
            # A hang is not repeated, since each run would take the whole limit.
            is_quick = own.seconds * SLOWDOWN_TO_HANG <= own.check.timeout_seconds
            if not (is_quick and own.new <= self._passing_again(own)):
                raise
            name = name_of_whole_run(self._change)
            return Outcomes(failed={name: ReportCase(name, "failed", message=str(error))})
        if outcomes.failed:
            outcomes.keep_failures(self._passing_again(own))
        return outcomes

    def _outcomes_in_any_wording(self, other_code: RunOnOtherCode) -> Outcomes:
        """Run the tests. One that fails only for its own wording of an error is unusable."""
        outcomes = other_code.run()
        if outcomes.failed and other_code.edit_tests(
            lambda _, tests: self._wording.loosened(tests)
        ):
            loose = other_code.run()
            outcomes.unusable += [name for name in outcomes.failed if name in loose.passed]
            loose.keep_failures(outcomes.failed)
            outcomes.failed = loose.failed
        return outcomes

    def _passing_again(self, own: OwnRun) -> set[str]:
        """Return the cases that pass in one more run on the attempt's own code."""
        command = own.check.command
        if command not in self._passed_again:
            result = run_tests(self._runner, own.check, self._change.request.commit)
            passed = ids_with_status(result.report, "passed")
            is_whole_pass = not own.has_report and is_pass(result)
            self._passed_again[command] = set(own.passing) if is_whole_pass else passed
        return self._passed_again[command]


def _not_run(change: AttemptChange, other: AttemptChange, error: NotRunError) -> CrossRun:
    """Return the record of tests that could not be run on another attempt's code."""
    return CrossRun(tests_of=change.number, code_of=other.number, why_not_run=str(error))


def _listed(tests: Sequence[str], secrets: Secrets) -> tuple[str, ...]:
    """Return the first tests' names, shortened for the log."""
    return tuple(one_line(secrets.redact(test)) for test in tests[:MAX_LISTED])


def _failures(outcomes: Outcomes, secrets: Secrets) -> tuple[Failure, ...]:
    """Return the first failures, shortened for the log. Keys go first, so that none is cut."""
    cases = list(outcomes.failed.values())[:MAX_LISTED]
    messages = [secrets.redact(case.message) for case in cases[:MAX_MESSAGES]]
    messages += [""] * (len(cases) - len(messages))
    return tuple(
        Failure(
            test=one_line(secrets.redact(case.id)),
            place=case.place and one_line(case.place),
            message=clip(message, MAX_MESSAGE_CHARACTERS),
        )
        for case, message in zip(cases, messages, strict=True)
    )

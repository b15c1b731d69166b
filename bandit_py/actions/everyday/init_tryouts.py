"""Tries a project's checks on HEAD, and of the detected candidates keeps those that work."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from bandit_py.actions.everyday.init import configure, written_config
from bandit_py.actions.everyday.tried_checks import remember
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.temporary_workspaces import temporary_pool
from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.core.config.settings import Settings
from bandit_py.core.text import count
from bandit_py.gate.detect import DetectedSetup, detect
from bandit_py.gate.detect.repository import Candidate
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.run.check import Check, CheckOutcome, run_check
from bandit_py.store.config_files import LOCAL_CONFIG
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.refs import current_target


@dataclass(frozen=True)
class CheckTryout:
    """The result of trying one candidate for a check, or a `setup`, on HEAD."""

    candidate: Candidate
    green: bool
    summary: str
    output: str
    blocks: bool = False  # Red in a way that the gate cannot excuse test by test.
    passed: int = 0
    failed: int = 0

    @property
    def name(self) -> str:
        """Return the check's name."""
        return self.candidate.check.name

    @property
    def works(self) -> bool:
        """Tell whether the command runs as it should, though a few of its tests may fail."""
        return self.green or 0 < self.failed * 10 < self.passed


Attempt = Callable[[DetectedSetup, Candidate], CheckTryout]


def try_checks(factory: Factory, show: Callable[[CheckTryout], None]) -> list[CheckTryout]:
    """Run `setup` and each check as a gate would, in a workspace that is thrown away.

    While the checks are as `init` wrote them, a red one gives way to a candidate that works.
    `show` gets every result. Returns those of the checks that config.json has in the end,
    or that of `setup` if it fails.
    """
    with factory.session() as state:
        settings = state.settings
    if not (commit := factory.git.resolve("HEAD")):
        return []
    found = detect(factory.git)
    is_detected = _is_as_detected(factory, settings, found)
    if not is_detected:
        found = DetectedSetup(tuple(map(Candidate, settings.checks)), settings.setup, settings.keep)
    sandbox = choose_sandbox(factory.git, settings)
    target = current_target(factory.git, commit)
    with temporary_pool(factory.git) as (pool, cancel_token), pool.lend("gate") as workspace:

        def attempt(way: DetectedSetup, candidate: Candidate) -> CheckTryout:
            """Try one candidate on a clean tree, after the `setup` that goes with it."""
            changed = settings.model_copy(update={"setup": way.setup, "keep": way.keep})
            try:
                prepare(workspace, commit, changed, sandbox, cancel_token, target=target)
            except SetupError as error:
                show(_failed_setup(way, error))
                raise
            check = _runnable(candidate.check, settings)
            tryout = _tryout(candidate, run_check(check, workspace, changed, sandbox, cancel_token))
            show(tryout)
            return tryout

        try:
            chosen, tryouts = _choose(found, attempt)
        except SetupError as error:
            remember(factory, commit, found.setup, {c.command: False for c in found.checks})
            return [_failed_setup(found, error)]
    remember(factory, commit, chosen.setup, {t.candidate.check.command: t.green for t in tryouts})
    checks = tuple(tryout.candidate.check for tryout in tryouts)
    if is_detected and (checks, chosen.setup) != (found.checks, found.setup):
        written = [check.model_dump(mode="json", exclude_defaults=True) for check in checks]
        configure(factory, checks=written, setup=chosen.setup, keep=chosen.keep)
    return tryouts


def _is_as_detected(factory: Factory, settings: Settings, found: DetectedSetup) -> bool:
    """Tell whether the checks in force are the detected ones, and not the user's own."""
    if written_config(factory, LOCAL_CONFIG).keys() & {"checks", "setup", "keep"}:
        return False
    in_force = (settings.checks, settings.setup, settings.keep)
    return in_force == (found.checks, found.setup, found.keep)


def _choose(found: DetectedSetup, attempt: Attempt) -> tuple[DetectedSetup, list[CheckTryout]]:
    """Return the first `setup` under which the tests work, and the best result for each check.

    If they work under none, it is the one under which most passed. If no `setup` succeeds,
    SetupError is raised.
    """
    tried: list[tuple[DetectedSetup, list[CheckTryout]]] = []
    errors = []
    for way in (found, *found.fallbacks):
        suites = [ranked for ranked in way.by_name.values() if ranked[0].is_test]
        if way is not found and not suites:
            continue
        try:
            tests = [_best(attempt(way, candidate) for candidate in ranked) for ranked in suites]
        except SetupError as error:
            errors.append(error)
            continue
        if all(tryout.works for tryout in tests):
            break
        tried.append((way, tests))
    else:
        if errors and not any(tryout.passed for _, tests in tried for tryout in tests):
            raise errors[0]
        way, tests = max(tried, key=lambda pair: sum(tryout.passed for tryout in pair[1]))
    chosen = [tryout.candidate for tryout in tests]
    results = {tryout.name: tryout for tryout in tests}
    for name, ranked in way.by_name.items():
        if name not in results and not ranked[0].is_run_by(chosen):
            results[name] = _best(attempt(way, candidate) for candidate in ranked)
    return way, [results[name] for name in way.by_name if name in results]


def _best(tryouts: Iterable[CheckTryout]) -> CheckTryout:
    """Return the first green result, and try no further. Without one, return the best red one.

    A green that is known to run under half of the tests that another passed does not count.
    """
    reds: list[CheckTryout] = []
    for tryout in tryouts:
        if not tryout.green:
            reds.append(tryout)
        elif not any(red.works and 0 < tryout.passed * 2 < red.passed for red in reds):
            return tryout
    return max(reds, key=lambda red: (red.passed, not red.blocks))


def _failed_setup(way: DetectedSetup, error: SetupError) -> CheckTryout:
    """Return the result of a `setup` that failed."""
    setup = Candidate(ProjectCheck(name="setup", command=way.setup or ""))
    return CheckTryout(setup, False, str(error), error.output, blocks=True)


def _runnable(check: ProjectCheck, settings: Settings) -> Check:
    """Return a project's check as the gate runs it."""
    return Check(
        check.name,
        check.command,
        "project",
        check.timeout_seconds or settings.check_seconds,
        reports=check.reports,
        lock=check.lock,
        service=check.service,
    )


def _tryout(candidate: Candidate, outcome: CheckOutcome) -> CheckTryout:
    """Summarise a check's outcome in one line, and note whether it would block every card."""
    cases = list(outcome.report.cases.values()) if outcome.report else []
    failed = len(with_status(outcome.report, "failed"))
    passed = len(with_status(outcome.report, "passed"))
    green = outcome.is_green
    if outcome.cannot_start:
        summary = "cannot start"
    elif outcome.status is None:
        summary = "killed at its time limit"
    else:
        parts = ["green" if green else f"red (exit {outcome.status})"]
        if outcome.report_error:
            parts.append(outcome.report_error)
        if cases:
            parts.append(count(len(cases), "test"))
        if failed:
            parts.append(f"{failed} failed")
        summary = ", ".join([*parts, f"{outcome.seconds:.1f} s"])
    blocks = candidate.check.required and not green and not failed
    return CheckTryout(candidate, green, summary, outcome.output, blocks, passed, failed)

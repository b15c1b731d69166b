"""Gives a new factory the checks of its stack, and tries them."""

from collections.abc import Iterator
from dataclasses import dataclass

from bandit_py.actions.everyday.init import configure, written_config
from bandit_py.actions.factory import Factory
from bandit_py.actions.inspect.temporary_workspaces import temporary_pool
from bandit_py.core.text import count
from bandit_py.gate.detect import DetectedSetup, detect
from bandit_py.gate.run.check import Check, CheckOutcome, run_check
from bandit_py.store.config_files import CONFIG, LOCAL_CONFIG
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.refs import current_target

ENV_FILE = ".env"


@dataclass(frozen=True)
class CheckTryout:
    """The result of trying one of the project's checks, or its setup, on HEAD."""

    name: str
    green: bool
    summary: str
    output: str
    blocks: bool = False  # Red in a way that the gate cannot excuse test by test.


def write_checks(factory: Factory) -> DetectedSetup | None:
    """Detect the project's checks and setup, and add those keys that config.json lacks.

    Return what was detected, or None if the file has `checks` already.
    """
    written = written_config(factory)
    if "checks" in written:
        return None
    found = detect(factory.git)
    checks = [check.model_dump(mode="json", exclude_defaults=True) for check in found.checks]
    values = {"checks": checks, "setup": found.setup, "keep": found.keep}
    if new := {key: value for key, value in values.items() if value and key not in written}:
        configure(factory, **new)
    return found


def has_env_to_copy(factory: Factory) -> bool:
    """Tell whether the project has an untracked .env file, and `copy` is not configured yet."""
    if "copy" in written_config(factory) or not (factory.git.root / ENV_FILE).is_file():
        return False
    return not factory.git.run("ls-files", "--", ENV_FILE)


def make_optional(factory: Factory, name: str) -> None:
    """Set `required` to false for the check `name`, in the config file whose checks apply."""
    file = LOCAL_CONFIG if "checks" in written_config(factory, LOCAL_CONFIG) else CONFIG
    checks = written_config(factory, file)["checks"]
    checks = [c | {"required": False} if c["name"].strip() == name else c for c in checks]
    configure(factory, file, checks=checks)


def try_checks(factory: Factory) -> Iterator[CheckTryout]:
    """Run `setup` and each check on HEAD, as a gate would, in a workspace that is thrown away."""
    with factory.session() as state:
        settings = state.settings
    if not (commit := factory.git.resolve("HEAD")):
        return
    sandbox = choose_sandbox(factory.git, settings)
    target = current_target(factory.git, commit)
    with temporary_pool(factory.git) as (pool, cancel_token), pool.lend("gate") as workspace:
        try:
            prepare(workspace, commit, settings, sandbox, cancel_token, target=target)
        except SetupError as error:
            yield CheckTryout("setup", False, str(error), error.output, blocks=True)
            return
        for configured in settings.checks:
            check = Check(
                configured.name,
                configured.command,
                "project",
                configured.timeout_seconds or settings.check_seconds,
                1,
                True,
                configured.reports,
                configured.lock,
                configured.service,
            )
            outcome = run_check(check, workspace, settings, sandbox, cancel_token)
            yield _tryout(configured.name, outcome, configured.required)


def _tryout(name: str, outcome: CheckOutcome, required: bool) -> CheckTryout:
    """Summarise a check's outcome in one line, and note whether it would block every card."""
    cases = list(outcome.report.cases.values()) if outcome.report else []
    failed = sum(1 for case in cases if case.status == "failed")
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
    return CheckTryout(
        name, green, summary, outcome.output, blocks=required and not green and not failed
    )

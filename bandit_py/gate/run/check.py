"""Runs one check, once, in a prepared workspace."""

import re
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from bandit_py.core.config.project_checks import Service
from bandit_py.core.config.settings import Settings
from bandit_py.core.events.results import Owner
from bandit_py.gate.reports.collector import ReportCollector
from bandit_py.gate.reports.formats import gotest
from bandit_py.gate.reports.report import Report, ReportError
from bandit_py.gate.run.resource_locks import claim
from bandit_py.gate.run.services import STOP_SECONDS, ServiceRun
from bandit_py.system.disk import remove
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.checkout_paths import Originals
from bandit_py.system.workspace.preparation import without_keys, workspace_env
from bandit_py.system.workspace.workspace import Workspace

NOT_FOUND_STATUSES = (126, 127)
MISSING_RUNNER = re.compile(
    r"^(\S*python[\d.]*: No module named (pytest|ruff|mypy|flake8|tox|nox|coverage)$"
    r"|error: Failed to spawn: |make(\[\d+\])?: \*\*\* .* Error 12[67]$)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Check:
    name: str
    command: str
    owner: Owner
    timeout_seconds: float
    repeat: int = 1
    required: bool = True
    reports: tuple[str, ...] = ()
    lock: str | None = None
    service: Service | None = None


@dataclass(frozen=True)
class CheckOutcome:
    status: int | None  # None: killed at its time limit.
    seconds: float
    output: str
    report: Report | None = None
    report_error: str | None = None
    cannot_start: bool = False


def run_check(
    check: Check,
    workspace: Workspace,
    settings: Settings,
    sandbox: Sandbox,
    cancel_token: runner.CancelToken,
) -> CheckOutcome:
    check = _redirected(check, workspace)
    with ExitStack() as stack:
        claimed = stack.enter_context(claim(check.lock, cancel_token))
        workspace.scratch.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="check-", dir=workspace.scratch))
        stack.callback(remove, folder)
        tray = ReportCollector(workspace, folder, check.command, check.reports)
        if not sandbox.active:
            # Not in the workspace: a socket's path may have only about 100 bytes.
            claimed["TMPDIR"] = tempfile.mkdtemp(prefix="check-")
            stack.callback(remove, Path(claimed["TMPDIR"]))
        env = tray.set_out(without_keys(workspace_env(workspace)) | claimed)

        def confine(argv: Sequence[str]) -> runner.Command:
            command = runner.Command(argv, workspace.path, env)
            return sandbox.wrap(command, workspace, network=settings.check_network)

        output = BoundedOutput()

        def hear(chunk: bytes) -> None:
            output.write(chunk)
            tray.hear(chunk)

        began = time.monotonic()
        with tray.pytest.listening():
            status, was_ready = _execute(check, folder, confine, cancel_token, hear, output)
        seconds, text = time.monotonic() - began, gotest.plain(output.text())
        if not was_ready:
            return CheckOutcome(status, seconds, text, cannot_start=True)
        try:
            report, error = tray.collect(keep_screenshots=check.owner != "hidden"), None
        except ReportError as flaw:
            report, error = None, str(flaw)
        is_missing = status in NOT_FOUND_STATUSES or bool(status and MISSING_RUNNER.search(text))
        return CheckOutcome(status, seconds, text, report, error, is_missing and not report)


def _redirected(check: Check, workspace: Workspace) -> Check:
    """Return the check with the workspace's path wherever it names the user's copy of the code."""
    redirect = Originals(workspace).redirect_command
    service = check.service
    if service:
        commands = {"start": service.start, "ready": service.ready, "stop": service.stop}
        moved = {step: redirect(command) for step, command in commands.items() if command}
        service = service.model_copy(update=moved)
    reports = tuple(map(redirect, check.reports))
    return replace(check, command=redirect(check.command), service=service, reports=reports)


def _execute(
    check: Check,
    folder: Path,
    confine: Callable[[Sequence[str]], runner.Command],
    cancel_token: runner.CancelToken,
    hear: runner.OutputCallback,
    output: BoundedOutput,
) -> tuple[int | None, bool]:
    """The exit status, and whether the check got as far as running."""
    limit = check.timeout_seconds
    if not check.service:
        command = confine(["sh", "-c", check.command])
        return runner.run(command, cancel_token, hear, None, lambda seconds: seconds > limit), True
    run = ServiceRun(check.service, folder, limit)
    try:
        status = runner.run(confine(run.argv(check.command)), cancel_token, hear, None, run.is_over)
    finally:
        if run.needs_stop:
            stop = confine(["sh", "-c", check.service.stop or ""])
            slack = runner.CancelToken(
                cancel_token.token
            )  # The step's own leash may be pulled already.
            runner.run(stop, slack, output.write, None, lambda seconds: seconds > STOP_SECONDS)
    if status != 0:
        output.write(run.account().encode())
    return status, run.was_ready

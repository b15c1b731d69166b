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
from bandit_py.core.text import one_line
from bandit_py.gate.reports.collector import ReportCollector
from bandit_py.gate.reports.comparison import with_status
from bandit_py.gate.reports.formats import gotest
from bandit_py.gate.reports.report import Report, ReportError
from bandit_py.gate.run.resource_locks import reserve_resources
from bandit_py.gate.run.services import STOP_SECONDS, ServiceRun
from bandit_py.system.disk import remove
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.sandbox import withheld_paths
from bandit_py.system.sandbox.bubblewrap import Sandbox
from bandit_py.system.workspace.checkout_paths import PathRedirector
from bandit_py.system.workspace.environment import without_keys, workspace_env
from bandit_py.system.workspace.workspace import Workspace

NOT_FOUND_STATUSES = (126, 127)
_PLAIN_GO_TEST = re.compile(r"((?:cd \S+ && )?(?:\w+=\S* )*go test)( [^|;&<>]*|)")
MISSING_RUNNER = re.compile(
    r"^(\S*python[\d.]*: No module named (pytest|ruff|mypy|flake8|tox|nox|coverage)$"
    r"|error: Failed to spawn: |make(\[\d+\])?: \*\*\* .* Error 12[67]$)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Check:
    """A shell command that must pass, with who asked for it and what it needs to run."""

    name: str
    command: str
    owner: Owner
    timeout_seconds: float
    repeat: int = 1
    required: bool = True
    reports: tuple[str, ...] = ()
    lock: str | None = None
    service: Service | None = None

    @property
    def label(self) -> str:
        """Return what messages call the check: a project check's name, or another's command."""
        if self.owner == "project":
            return f"'{self.name}'"
        return f"`{one_line(self.command, 80)}`"

    @property
    def logged_command(self) -> str:
        """Return the command as the log may hold it, which is empty for a hidden check."""
        return "" if self.owner == "hidden" else self.command


@dataclass(frozen=True)
class CheckOutcome:
    """How a single run of a check ended."""

    status: int | None  # None: killed at its time limit.
    seconds: float
    output: str
    report: Report | None = None
    report_error: str | None = None
    cannot_start: bool = False  # Its program is missing, or its service never became ready.
    refusal: str | None = None  # What the sandbox kept from it, and how to allow that.

    @property
    def is_green(self) -> bool:
        """Tell whether the check exited 0, with no faulty report and no failed test in one."""
        has_failures = bool(with_status(self.report, "failed"))
        return self.status == 0 and not self.report_error and not has_failures


def run_check(
    check: Check,
    workspace: Workspace,
    settings: Settings,
    sandbox: Sandbox,
    cancel_token: runner.CancelToken,
) -> CheckOutcome:
    """Run the check once in a prepared workspace, under its lock, and collect its reports."""
    check = _redirected(check, workspace)
    with ExitStack() as stack:
        variables = stack.enter_context(reserve_resources(check.lock, cancel_token))
        workspace.scratch.mkdir(exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix="check-", dir=workspace.scratch))
        stack.callback(remove, folder)
        collector = ReportCollector(workspace, folder, check.command, check.reports)
        if not sandbox.active:
            # Not in the workspace: a socket's path may have only about 100 bytes.
            variables["TMPDIR"] = tempfile.mkdtemp(prefix="check-")
            stack.callback(remove, Path(variables["TMPDIR"]))
        env = collector.prepare(without_keys(workspace_env(workspace)) | variables)

        def confine(argv: Sequence[str]) -> runner.Command:
            """Return a command that runs `argv` in the check's sandbox and environment."""
            command = runner.Command(argv, workspace.path, env)
            return sandbox.wrap(command, workspace, network=settings.check_network)

        output = BoundedOutput()

        def on_output(chunk: bytes) -> None:
            """Pass a piece of the check's output to both the log and the report collector."""
            output.write(chunk)
            collector.add_output(chunk)

        began = time.monotonic()
        with collector.pytest.listening():
            status, was_ready = _execute(check, folder, confine, cancel_token, on_output, output)
        seconds = time.monotonic() - began
        text = gotest.plain_output(output.text())
        refusal = withheld_paths.explain(text, sandbox, workspace) if status else None
        if refusal:
            text += f"\n{refusal}\n"
        if not was_ready:
            return CheckOutcome(status, seconds, text, cannot_start=True, refusal=refusal)
        report = None
        error = None
        try:
            report = collector.collect(keep_screenshots=check.owner != "hidden")
        except ReportError as problem:
            error = str(problem)
        is_missing = status in NOT_FOUND_STATUSES or bool(status and MISSING_RUNNER.search(text))
        return CheckOutcome(
            status, seconds, text, report, error, is_missing and not report, refusal
        )


def with_go_report(check: Check) -> Check:
    """Return the check with `-json` added if it is a plain `go test`, or else unchanged.

    Plain `go test` says `ok` of a package in which no test ran.
    """
    go = _PLAIN_GO_TEST.fullmatch(check.command)
    if check.reports or not go:
        return check
    return replace(check, command=f"{go[1]} -json{go[2]}", reports=("-",))


def _redirected(check: Check, workspace: Workspace) -> Check:
    """Return the check with the workspace's path wherever it names the user's copy of the code."""
    redirect = PathRedirector(workspace).redirect_command
    service = check.service
    if service:
        service = Service(
            start=redirect(service.start),
            ready=redirect(service.ready) if service.ready else service.ready,
            stop=redirect(service.stop) if service.stop else service.stop,
            ready_seconds=service.ready_seconds,
        )
    reports = tuple(map(redirect, check.reports))
    return replace(check, command=redirect(check.command), service=service, reports=reports)


def _execute(
    check: Check,
    folder: Path,
    confine: Callable[[Sequence[str]], runner.Command],
    cancel_token: runner.CancelToken,
    on_output: runner.OutputCallback,
    output: BoundedOutput,
) -> tuple[int | None, bool]:
    """Run the check, beside its service if it has one.

    Returns the exit status, and whether the check got as far as running.
    """
    limit = check.timeout_seconds
    if not check.service:
        command = confine(["sh", "-c", check.command])
        return runner.run(
            command, cancel_token, on_output, None, lambda seconds: seconds > limit
        ), True
    run = ServiceRun(check.service, folder, limit)
    try:
        status = runner.run(
            confine(run.argv(check.command)), cancel_token, on_output, None, run.is_past_limit
        )
    finally:
        if run.needs_stop:
            stop = confine(["sh", "-c", check.service.stop or ""])
            # The step's own token may be cancelled already.
            fresh_token = runner.CancelToken(cancel_token.id)
            runner.run(
                stop, fresh_token, output.write, None, lambda seconds: seconds > STOP_SECONDS
            )
    if status != 0:
        output.write(run.describe_failure().encode())
    return status, run.was_ready

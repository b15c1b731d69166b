"""Runs one check in a workspace."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from bandit_py.core.results import CheckRun, Owner, Side
from bandit_py.core.settings import Service, Settings
from bandit_py.gate.reports import Report
from bandit_py.system import process
from bandit_py.system.git import outside_git
from bandit_py.system.output import Output
from bandit_py.system.preparation import without_keys, workspace_env
from bandit_py.system.sandbox import Sandbox
from bandit_py.system.workspace import Workspace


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
class Outcome:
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
    leash: process.Leash,
    *,
    keep_screenshots: bool = True,
) -> Outcome:
    """One run in a prepared workspace. A hidden check must not keep its screenshots."""
    output, began = Output(), time.monotonic()
    env = without_keys(workspace_env(workspace))
    command = process.Command(["sh", "-c", check.command], workspace.path, env)
    command = sandbox.wrap(command, workspace, network=settings.check_network)
    status = process.run(command, leash, output.write, None, lambda s: s > check.timeout_seconds)
    seconds = time.monotonic() - began
    return Outcome(status, seconds, output.text(), cannot_start=status in (126, 127))


@dataclass(frozen=True)
class Bench:
    """Where checks run, and where their output goes."""

    workspace: Workspace
    leash: process.Leash
    keep_output: Callable[[str], str]

    def run(self, check: Check, commit: str, side: Side) -> CheckRun:
        self.workspace.check_out(commit)
        began = time.monotonic()
        for attempt in range(1, check.repeat + 1):
            status, output = self._run_once(check)
            summary = f"exit {status}" if status is not None else "killed at its time limit"
            if status != 0:
                summary += f" in run {attempt} of {check.repeat}" if check.repeat > 1 else ""
                break
        else:
            summary += f", {check.repeat} times in a row" if check.repeat > 1 else ""
        return CheckRun(
            name=check.name,
            command=check.command,
            owner=check.owner,
            side=side,
            green=status == 0,
            summary=summary,
            seconds=round(time.monotonic() - began, 3),
            output=self.keep_output(output),
        )

    def _run_once(self, check: Check) -> tuple[int | None, str]:
        output = Output()
        command = process.Command(["sh", "-c", check.command], self.workspace.path, outside_git())
        status = process.run(
            command, self.leash, output.write, None, lambda seconds: seconds > check.timeout_seconds
        )
        return status, output.text()

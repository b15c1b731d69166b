"""Runs the user's own commit hooks on a commit that is about to land."""

import os
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.core.describe.commit_message import was_message_refused
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import CheckRun, GateResult, Stack
from bandit_py.core.text import one_line, without_colour
from bandit_py.gate.leaks.scanner import without_secrets
from bandit_py.steps.context import StepContext
from bandit_py.system.git.commits import printable_path
from bandit_py.system.git.repository import Git
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.workspace.environment import without_keys, workspace_env
from bandit_py.system.workspace.preparation import prepare
from bandit_py.system.workspace.refs import Target

HOOKS = ("pre-commit", "commit-msg")
_CANNOT_RUN = (126, 127)  # The shell's statuses for a program that it cannot start.
_ADDED = "[factory]"  # Starts what the script adds to a hook's own output.
# Leaves the change staged on its parent, as a hook expects it. After a failure it shows the
# message that the hook read, or the edits that the hook made.
_SCRIPT = f"""
git log -1 --format=%B >.git/COMMIT_EDITMSG && git reset --quiet --soft "$1" || exit
case $2 in */commit-msg) "$2" .git/COMMIT_EDITMSG ;; *) "$2" ;; esac && exit
status=$?
case $2 in */commit-msg) echo "{_ADDED} The message was:"; git log -1 --format=%B "$3" ;; esac
if ! git diff --quiet "$3" --; then
    echo "{_ADDED} The hook made these edits, which were not kept:"
    git diff "$3" --
fi
exit $status
"""


@dataclass(frozen=True)
class HookRun:
    """How one run of a git hook ended."""

    hook: Path
    status: int | None  # None if it ran out of time.
    outcome: str  # "exited 1"
    output: str
    seconds: float

    @property
    def quote(self) -> str:
        """Return the end of the hook's own output, on one line."""
        own = self.output.partition(_ADDED)[0].strip()
        return one_line(own[-400:], 400).rstrip(".") or "no output"

    def as_fault(self, where: str) -> FaultError:
        """Return the error that holds the card for a person, and quotes the hook."""
        message = f"Your {self.hook.name} hook {self.outcome} {where}: {self.quote}."
        return FaultError("card", message)


def commit_hooks(context: StepContext) -> list[Path]:
    """Return the git hooks to run for this step: none on a worker, whose own are not the user's."""
    if context.is_on_worker:
        return []
    return installed_hooks(context.services.git, context.settings)


def installed_hooks(git: Git, settings: Settings) -> list[Path]:
    """Return the repository's executable commit hooks, unless the config turns them off."""
    if not settings.commit_hooks:
        return []
    paths = (_hooks_folder(git) / name for name in HOOKS)
    return [path for path in paths if os.access(path, os.X_OK)]


def run_hooks(context: StepContext, stack: Stack, result: GateResult) -> GateResult:
    """Run the user's commit hooks on the stacked commit, and turn `result` red if one fails.

    Raise a card fault instead if the actor could not mend the failure. Only the exit status
    counts: what a hook changes was not gated, so it cannot land.
    """
    if stack.commit == stack.parent:
        return result
    for hook in commit_hooks(context):
        run = _run_hook(context, hook, stack.parent, stack.commit)
        if run.status == 0:
            continue
        if context.card.is_plain_revert or run.status is None:
            raise run.as_fault("on this commit")
        if _fails_on_base(context, run, stack):
            raise run.as_fault(f"on this commit, and fails on {context.card.spec.onto} too")
        run = _without_examiners_tests(context, run)
        cause = f"the {hook.name} hook {run.outcome}: {run.quote}"
        return result.turned_red_by_hook(hook.name, cause, _as_check_run(context, run))
    return result


def _fails_on_base(context: StepContext, run: HookRun, stack: Stack) -> bool:
    """Tell whether a hook that failed on the stacked commit also fails without the card's work."""
    if stack.speculative:
        return False  # The card is judged only once the cards ahead have passed the hook.
    is_first_refusal = run.hook.name == "commit-msg" and not was_message_refused(context.card)
    if is_first_refusal and run.status not in _CANNOT_RUN:
        return False  # The base's message may be older than the hook, so the actor gets one try.
    return _run_hook(context, run.hook, stack.parent, stack.parent).status != 0


def _without_examiners_tests(context: StepContext, run: HookRun) -> HookRun:
    """Return a failed run that the actor may read, or raise if only hidden tests fail the hook."""
    attempt = context.card.attempt
    if run.hook.name == "commit-msg" or not (attempt.exam and attempt.work):
        return run
    own = _run_hook(context, run.hook, attempt.work.base, attempt.work.head)
    if own.status == 0:
        raise run.as_fault(f"on the examiner's tests (see `factory strike {context.card.id}`)")
    return own


def _run_hook(context: StepContext, hook: Path, parent: str, commit: str) -> HookRun:
    """Run one hook in a workspace, as if `commit` were being made on `parent`."""
    settings = context.settings
    limit = settings.hook_seconds
    target = Target(context.card.spec.onto, parent)
    output = BoundedOutput()
    with context.services.pool.lend("gate") as workspace:
        prepare(workspace, commit, settings, context.sandbox, context.cancel_token, target=target)
        argv = ["sh", "-c", _SCRIPT, "hook", parent, str(hook), commit]
        command = runner.Command(argv, workspace.path, without_keys(workspace_env(workspace)))
        confined = context.sandbox.wrap(command, workspace)
        began = time.monotonic()
        status = runner.run(confined, context.cancel_token, output.write, None, lambda s: s > limit)
        seconds = time.monotonic() - began
    outcome = f"exited {status}"
    if status is None:
        outcome = f"was killed after {limit:g} s (hook_seconds)"
    text = without_secrets(without_colour(output.text()), context.services.secrets)
    return HookRun(hook, status, outcome, text, seconds)


def _as_check_run(context: StepContext, run: HookRun) -> CheckRun:
    """Return a hook's failed run as a red check, with its output stored."""
    return CheckRun(
        name=f"{run.hook.name} hook",
        command=printable_path(str(run.hook)),
        owner="project",
        side="candidate",
        green=False,
        summary=run.outcome,
        seconds=run.seconds,
        output=context.services.blobs.put(run.output.encode()),
    )


@cache
def _hooks_folder(git: Git) -> Path:
    """Return the folder in which the user's git looks for hooks."""
    # The last value is the one by which the factory's own git commands run no hooks.
    configured = git.run("config", "--path", "--get-all", "core.hooksPath").split("\n")[:-1]
    return git.root / configured[-1] if configured else git.common_dir / "hooks"

"""Runs the user's own commit hooks on a commit that is about to land."""

import os
from functools import cache
from pathlib import Path

from bandit_py.core.config.settings import Settings
from bandit_py.core.events.faults import FaultError
from bandit_py.core.events.results import Stack
from bandit_py.core.text import one_line
from bandit_py.steps.context import StepContext
from bandit_py.system.git.repository import Git
from bandit_py.system.process import runner
from bandit_py.system.process.bounded_output import BoundedOutput
from bandit_py.system.workspace.environment import without_keys, workspace_env
from bandit_py.system.workspace.preparation import prepare
from bandit_py.system.workspace.refs import Target

HOOKS = ("pre-commit", "commit-msg")
# Leaves the change staged on its parent, as a hook expects it.
_SCRIPT = """
git log -1 --format=%B >.git/COMMIT_EDITMSG && git reset --quiet --soft "$1" || exit
case $2 in */commit-msg) exec "$2" .git/COMMIT_EDITMSG ;; *) exec "$2" ;; esac
"""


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


def run_hooks(context: StepContext, stack: Stack) -> None:
    """Run the user's commit hooks on the stacked commit, and raise a card fault if one fails.

    Only the exit status counts: what a hook changes was not gated, so it cannot land.
    """
    limit = context.settings.hook_seconds
    target = Target(context.card.spec.onto, stack.parent)
    if stack.commit == stack.parent:
        return
    for hook in commit_hooks(context):
        output = BoundedOutput()
        with context.services.pool.lend("gate") as workspace:
            prepare(
                workspace,
                stack.commit,
                context.settings,
                context.sandbox,
                context.cancel_token,
                target=target,
            )
            argv = ["sh", "-c", _SCRIPT, "hook", stack.parent, str(hook)]
            command = runner.Command(argv, workspace.path, without_keys(workspace_env(workspace)))
            confined = context.sandbox.wrap(command, workspace)
            status = runner.run(
                confined, context.cancel_token, output.write, None, lambda s: s > limit
            )
        if status != 0:
            how = f"exited {status}" if status else f"was killed after {limit:g} s (hook_seconds)"
            last_output = one_line(output.text().strip()[-400:], 400) or "no output"
            raise FaultError("card", f"Your {hook.name} hook {how} on this commit: {last_output}.")


@cache
def _hooks_folder(git: Git) -> Path:
    """Return the folder in which the user's git looks for hooks."""
    # The last value is the one by which the factory's own git commands run no hooks.
    configured = git.run("config", "--path", "--get-all", "core.hooksPath").split("\n")[:-1]
    return git.root / configured[-1] if configured else git.common_dir / "hooks"

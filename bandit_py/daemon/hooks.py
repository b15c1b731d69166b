"""Runs the user's own commit hooks on a commit that is about to land."""

import os
from functools import cache
from pathlib import Path

from bandit_py.core.faults import FaultError
from bandit_py.core.results import Stack
from bandit_py.core.settings import Settings
from bandit_py.core.text import one_line
from bandit_py.daemon.assignment import Assignment
from bandit_py.system import process
from bandit_py.system.git import Git
from bandit_py.system.output import Output
from bandit_py.system.preparation import prepare, without_keys, workspace_env
from bandit_py.system.workspace import Target

HOOKS = ("pre-commit", "commit-msg")
# Leaves the change staged on its parent, as a hook expects it.
_SCRIPT = """
git log -1 --format=%B >.git/COMMIT_EDITMSG && git reset --quiet --soft "$1" || exit
case $2 in */commit-msg) exec "$2" .git/COMMIT_EDITMSG ;; *) exec "$2" ;; esac
"""


def commit_hooks(job: Assignment) -> list[Path]:
    """A worker's own hooks are not the user's."""
    return [] if job.tips else installed_hooks(job.site.git, job.settings)


def installed_hooks(git: Git, settings: Settings) -> list[Path]:
    paths = (_folder(git) / name for name in HOOKS if settings.commit_hooks)
    return [path for path in paths if os.access(path, os.X_OK)]


def run_hooks(job: Assignment, stack: Stack) -> None:
    """Only the exit status counts: what a hook changes was not gated, so it cannot land."""
    limit = job.settings.hook_seconds
    target = Target(job.card.spec.onto, stack.parent)
    for hook in commit_hooks(job) if stack.commit != stack.parent else ():
        output = Output()
        with job.site.pool.lend("gate") as workspace:
            prepare(workspace, stack.commit, job.settings, job.sandbox, job.leash, target=target)
            argv = ["sh", "-c", _SCRIPT, "hook", stack.parent, str(hook)]
            command = process.Command(argv, workspace.path, without_keys(workspace_env(workspace)))
            confined = job.sandbox.wrap(command, workspace)
            status = process.run(confined, job.leash, output.write, None, lambda s: s > limit)
        if status != 0:
            how = f"exited {status}" if status else f"was killed after {limit:g} s (hook_seconds)"
            words = one_line(output.text().strip()[-400:], 400) or "no output"
            raise FaultError("card", f"Your {hook.name} hook {how} on this commit: {words}.")


@cache
def _folder(git: Git) -> Path:
    # The last value is the one by which the factory's own git commands run no hooks.
    configured = git.run("config", "--path", "--get-all", "core.hooksPath").split("\n")[:-1]
    return git.root / configured[-1] if configured else git.common_dir / "hooks"

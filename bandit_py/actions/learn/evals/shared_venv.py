"""Spares tasks the `setup` that builds `.venv`, which each trial would run four times or so."""

import re
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Literal

from bandit_py.actions.learn.evals.commands_for_tests import IMPORTING, find_runners
from bandit_py.core.config.project_checks import ProjectCheck
from bandit_py.core.config.settings import Settings
from bandit_py.gate.run.check import Check
from bandit_py.gate.run.check_runner import CheckRunner
from bandit_py.system import disk
from bandit_py.system.git.repository import Git
from bandit_py.system.process.runner import CancelToken
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.pool import cache_folder, project_key
from bandit_py.system.workspace.preparation import SetupError, prepare
from bandit_py.system.workspace.workspace import Workspace

Shortcut = Literal["without_setup", "shared_setup"]  # Keys of a task.
NOTICES: dict[Shortcut, str] = {
    "without_setup": "The tests pass without `setup`, so these tasks leave it out.",
    "shared_setup": "The tests pass with a .venv that is built once, so these tasks share it.",
}
_FROM_VENV = re.compile(r"\.venv/bin/(?:python -m (?=pytest\b))?")
_COPIED_SOURCE = re.compile(rb'"dir_info": ?\{(?!"editable": ?true)')


def find_shortcut(check_runner: CheckRunner) -> Shortcut | None:
    """Return the cheapest way around `setup` with which the tests of HEAD pass, if there is one."""
    git = check_runner.pool.git
    settings = check_runner.settings
    for shortcut in NOTICES:
        short = replace(check_runner, settings=shortened(git, settings, shortcut))
        moved = {c.command for c in short.settings.checks if c not in settings.checks}
        tests = [command for command in find_runners(git, short.settings) if command in moved]
        if not (settings.setup and tests):
            break
        try:
            if shortcut == "shared_setup":
                build_venv(git, settings, check_runner.cancel_token)
        except SetupError:
            break
        checks = (Check("check", test, "user", settings.check_seconds) for test in tests)
        if all(short.measure(c, git.run("rev-parse", "HEAD"), "candidate").green for c in checks):
            return shortcut
    return None


def shortened(git: Git, settings: Settings, shortcut: Shortcut) -> Settings:
    """Return the settings with `setup` left out, or replaced by links to the shared .venv."""

    def moved(check: ProjectCheck) -> ProjectCheck:
        """Return the check as it runs without a .venv of its own."""
        command = check.command
        found = _FROM_VENV.match(command)
        if not found:
            return check
        if shortcut == "without_setup":
            command = re.sub("^python ", "python3 ", command[found.end() :])
        return check.with_command(f"{IMPORTING} {command}")

    venv = shlex.quote(str(_venv_workspace(git).path / ".venv"))
    setup = f"mkdir -p .venv && ln -sfn {venv}/* .venv/" if shortcut == "shared_setup" else None
    checks = tuple(map(moved, settings.checks))
    return settings.with_setup(setup).with_checks(checks)


def build_venv(git: Git, settings: Settings, cancel_token: CancelToken) -> None:
    """Run `setup` on HEAD once, and keep only its .venv, since HEAD's code holds the answers."""
    workspace = _venv_workspace(git)
    built = workspace.folder / "built"
    if built.exists():
        return
    workspace.remove()
    prepare(
        workspace,
        git.run("rev-parse", "HEAD"),
        settings,
        choose_sandbox(git, settings),
        cancel_token,
    )
    for path in {*workspace.folder.iterdir(), *workspace.path.iterdir()}:
        if path not in (workspace.path, workspace.path / ".venv"):
            disk.remove(path)
    origins = workspace.path.glob(".venv/lib/*/site-packages/*/direct_url.json")
    if any(_COPIED_SOURCE.search(path.read_bytes()) for path in origins):
        workspace.remove()
        cause = "`setup` copies the project into .venv, so tasks cannot share that."
        raise SetupError(f"{cause} Delete them, and search again.", "")
    built.touch()


def shared_folder(root: Path) -> Path:
    """Return the shared .venv's folder. It lies beside the cache, which the sandbox hides."""
    return cache_folder().with_name("factory-evals") / project_key(root)


def _venv_workspace(git: Git) -> Workspace:
    """Return the workspace that the shared .venv is built in."""
    return Workspace(git, shared_folder(git.root) / "gate")  # Named for whose downloads it uses.

"""Checks that a run can work here. Each check that does not pass names its fix."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bandit_py.actions.factory import Factory, open_factory
from bandit_py.actions.maintain.doctor import agents, machine, project
from bandit_py.actions.maintain.doctor.findings import Finding, Result
from bandit_py.actions.maintain.doctor.signing import check_signing
from bandit_py.actions.maintain.doctor.sources import check_sources
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.store.locks import LockBusyError
from bandit_py.system.git import signing

# With remote workers these are skipped, since the agents and programs are on other machines.
LOCAL_CHECKS = ("agent", "sign-in", "payment", "checks", "panes")
# Each check by name, with the fix to suggest if it raises an error.
CHECKS: dict[str, tuple[Callable[[Factory], Result], str]] = {
    "git": (project.check_git, "Install a newer git."),
    "config": (project.check_config, "Edit that file."),
    "log": (project.check_log, "Fix that line, or restore the log from a backup."),
    "board": (project.check_board, "factory replay"),
    "defaults": (project.check_defaults, "Make config.json readable."),
    "roles": (project.check_roles, "factory replay"),
    "agent": (agents.check_agent, "Choose one from: factory harnesses"),
    "sign-in": (agents.check_sign_in, "Do that, then try it: factory harnesses test NAME"),
    "payment": (agents.check_payment, "Fix the agent's settings first."),
    "checks": (machine.check_checks, "Fix the check in config.json."),
    "sandbox": (machine.check_sandbox, "Do that, then run `factory doctor` again."),
    "panes": (agents.check_panes, "Fix the agent's settings first."),
    "gh": (machine.check_github, 'Fix that, or set "land": "merge".'),
    "signing": (check_signing, "Fix commit.gpgsign in git's config."),
    "workers": (agents.check_workers, "Fix that, or take `temporal` out of config.json."),
    "daemon": (project.check_daemon, "Make .git/factory/ writable."),
    "disk": (machine.check_disk, "Make the project and the cache folder readable."),
}


def examine(folder: Path) -> Iterator[Finding]:
    """Run each of the doctor's checks on the project in `folder`, and yield what it finds."""
    warnings: list[str] = []
    try:
        factory = open_factory(folder, warnings.append)
    except FactoryError as error:
        yield Finding("git", "fail", str(error), "In a git repository, run: factory init")
        return
    for name, (check, fix) in CHECKS.items():
        if not _applies(name, factory):
            continue
        try:
            yield Finding(name, *check(factory))
        except LockBusyError as error:
            yield Finding(name, "fail", str(error), "Then run `factory doctor` again.")
            return
        except (FactoryError, FaultError, OSError) as error:
            yield Finding(name, "fail", str(error), fix)
            if name == "log":  # The rest is read from it.
                return
    yield from check_sources(factory)
    for warning in warnings:
        yield Finding("files", "warn", warning, None)


def _applies(name: str, factory: Factory) -> bool:
    """Tell whether the named check matters here. The settings are known once the log is open."""
    if name == "gh":
        return factory.store.state.settings.land == "pr"
    if name == "signing":
        return signing.is_wanted(factory.git)
    if name == "workers":
        return bool(factory.store.state.settings.temporal)
    if name in LOCAL_CHECKS:
        return not factory.store.state.settings.temporal
    return True

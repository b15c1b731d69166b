"""The doctor's checks of the other programs that a run needs, and of free disk space."""

import shutil
import subprocess

from bandit_py.actions.everyday.tried_checks import last_results
from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Result, Status
from bandit_py.core.shell import shell_commands
from bandit_py.core.text import count, list_some
from bandit_py.system.sandbox.bubblewrap import choose_sandbox
from bandit_py.system.workspace.pool import cache_folder

LEAST_FREE_BYTES = 200_000_000
AMPLE_FREE_BYTES = 2_000_000_000


def check_checks(factory: Factory) -> Result:
    """Check that the project has checks, that their programs are there, and that they ran green."""
    settings = factory.store.state.settings
    if not settings.checks:
        return "warn", "The project has no checks.", 'Add "checks" to config.json.'
    if absent := _missing_program(factory, settings.setup or ""):
        return "fail", f"`setup` needs '{absent}', which was not found.", "Install it."
    for check in settings.checks:
        absent = _missing_program(factory, check.command)
        if absent and not (settings.setup and f"/{absent}".startswith(settings.keep)):
            detail = f"The check '{check.name}' needs '{absent}', which was not found"
            if settings.setup:
                return "warn", f"{detail}; `setup` may bring it.", "Try it: factory init --try"
            return "fail", f"{detail}.", "Install it, or fix the check in config.json."
    results = last_results(factory)
    if red := [name for name, green in results.items() if green is False]:
        fix = "Fix the project, or the check in config.json. Then: factory init --try"
        return "warn", f"Red when last tried: {list_some(red)}.", fix
    if untried := [name for name, green in results.items() if green is None]:
        return "warn", f"Never run: {list_some(untried)}.", "factory init --try"
    return "ok", f"{count(len(settings.checks), 'check')}, each seen green", None


def check_sandbox(factory: Factory) -> Result:
    """Check that the sandbox is turned on and works."""
    settings = factory.store.state.settings
    sandbox = choose_sandbox(factory.git, settings)
    if sandbox.active:
        return "ok", f"{sandbox.program} works", None
    if settings.sandbox == "auto":
        return "warn", sandbox.describe(), sandbox.advice
    return "warn", sandbox.describe(), 'Set "sandbox": "auto".'


def check_github(factory: Factory) -> Result:
    """Check that `gh` is signed in and can list the repository's pull requests."""
    from bandit_py.actions.everyday.pull_requests import require_access

    require_access(factory)
    return "ok", "it is signed in, and sees the repository's pull requests", None


def check_disk(factory: Factory) -> Result:
    """Check the free space on the disks of the project and of the cache folder."""
    cache = next(path for path in (cache_folder(), *cache_folder().parents) if path.exists())
    free, place = min((shutil.disk_usage(p).free, p) for p in (factory.project.root, cache))
    detail = f"{free / 1e9:,.1f} GB free at {place}"
    if free >= AMPLE_FREE_BYTES:
        return "ok", detail, None
    status: Status = "warn" if free >= LEAST_FREE_BYTES else "fail"
    return status, detail, "Free some, or: factory clean"


def _missing_program(factory: Factory, command: str) -> str | None:
    """Return the first program of a shell command if the shell cannot find it, or else None."""
    call = next(shell_commands(command), None)
    if call is None or "$" in call.words[0]:
        return None
    first_word = command.split()[0]
    program = first_word if first_word.isidentifier() else call.words[0]
    script = 'cd "./$2" && command -v "$1"'
    argv = ["sh", "-c", script, "doctor", program, call.folder]
    found = subprocess.run(argv, cwd=factory.project.root, capture_output=True).returncode == 0
    return None if found else program

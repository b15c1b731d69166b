"""Checks that a run can work here. Each check that does not pass names its fix."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bandit_py.actions.factory import Factory, open_factory
from bandit_py.actions.harnesses import host_of, players
from bandit_py.actions.panes import multiplexer_name
from bandit_py.core.errors import FactoryError
from bandit_py.core.faults import FaultError
from bandit_py.core.models import provider_of
from bandit_py.core.profile import Profile
from bandit_py.core.settings import Settings
from bandit_py.core.shell import calls
from bandit_py.core.text import count, some
from bandit_py.harness.launch import expand
from bandit_py.harness.profiles import find_program, is_installed, load_profiles
from bandit_py.store import inputs
from bandit_py.store.files import read_file
from bandit_py.store.locks import daemon_runs
from bandit_py.store.log import Log
from bandit_py.system.pool import cache_folder
from bandit_py.system.sandbox import choose_sandbox

LOGIN_SECONDS = 30
LOCAL_CHECKS = ("agent", "sign-in", "checks", "panes")
LEAST_FREE_BYTES = 200_000_000
AMPLE_FREE_BYTES = 2_000_000_000

Status = Literal["ok", "warn", "fail"]
Result = tuple[Status, str, str | None]


@dataclass(frozen=True)
class Finding:
    name: str
    status: Status
    detail: str
    fix: str | None


def examine(folder: Path) -> Iterator[Finding]:
    warnings: list[str] = []
    try:
        factory = open_factory(folder, warnings.append)
    except FactoryError as error:
        yield Finding("git", "fail", str(error), "In a git repository, run: factory init")
        return
    for name, (check, fix) in CHECKS.items():
        if name == "gh" and factory.store.state.settings.land != "pr":
            continue
        # With remote workers, the agents and the checks' programs are on their machines.
        is_in_question = name in (*LOCAL_CHECKS, "workers")
        if is_in_question and bool(factory.store.state.settings.temporal) != (name == "workers"):
            continue
        try:
            yield Finding(name, *check(factory))
        except (FactoryError, FaultError, OSError) as error:
            yield Finding(name, "fail", str(error), fix)
            if name == "log":  # The rest is read from it.
                return
    for warning in warnings:
        yield Finding("files", "warn", warning, None)


def _git(factory: Factory) -> Result:
    factory.git.require_version()
    if not factory.git.resolve("HEAD"):
        return "fail", "The repository has no commit.", 'git commit --allow-empty -m "Start"'
    if not (branch := factory.git.current_branch()):
        return "warn", "HEAD is detached, so new cards need --onto.", "git switch BRANCH"
    return "ok", f"{factory.git.run('version')}, on the branch {branch}", None


def _config(factory: Factory) -> Result:
    names = (inputs.CONFIG, inputs.LOCAL_CONFIG)
    inputs.read_settings(*(read_file(factory.project.home / name) for name in names))
    profiles = load_profiles(factory.project.harnesses)
    return "ok", f"config.json and {count(len(profiles), 'profile')} can be read", None


def _log(factory: Factory) -> Result:
    with factory.store.locked():
        size = sum(1 for _ in Log(factory.project.events).read_tail())
    return "ok", f"{count(size, 'event')}, whole and in order", None


def _board(factory: Factory) -> Result:
    board = factory.store.board
    with suppress(FactoryError), factory.session():  # A broken config has a finding of its own.
        pass
    with factory.store.locked() as state:
        cards = (state.cards[number] for number in range(1, state.card_count + 1))
        astray = [str(card.id) for card in cards if not (board.folder(card) / "card.md").is_file()]
    if astray:
        return "fail", f"No folder where the log has card {some(astray)}.", "factory replay"
    return "ok", f"{count(state.card_count, 'card')}, each where the log has it", None


def _roles(factory: Factory) -> Result:
    state = factory.store.state
    named = {*state.settings.roles, *state.settings.visible} - {"all", "none"}
    if strays := sorted(named - set(state.crew)):
        return "fail", f"config.json names no such role: {some(strays)}.", "See: factory serf"
    prompts = {role: state.files.get(f"serfs/{role}/prompt.md") for role in state.crew}
    if empty := [r for r, blob in prompts.items() if not factory.store.blobs.text(blob).strip()]:
        return "warn", f"Empty prompt: {some(empty)}.", f"Write .bandit/serfs/{empty[0]}/prompt.md"
    return "ok", f"{count(len(prompts), 'role')}, each with a prompt", None


def _cast(factory: Factory) -> list[tuple[Profile, str | None]]:
    """Each pair of a profile and a model that plays a role."""
    cast = players(factory.store.state, load_profiles(factory.project.harnesses), factory)
    pairs = [
        (profile, profile.model_for(role, seat.model)) for role, (profile, seat) in cast.items()
    ]
    return list({(p.name, provider_of(model)): (p, model) for p, model in pairs}.values())


def _agent(factory: Factory) -> Result:
    cast = {profile.name: profile for profile, _ in _cast(factory)}
    absent = [p.command for p in cast.values() if not is_installed(p, factory.project.root)]
    if absent or not cast:
        fix = "Install it, or set `agent` in config.json to one from: factory harnesses"
        return "fail", f"Not installed: {some(absent) or 'any coding agent'}.", fix
    return "ok", f"{', '.join(cast)} found", None


def _sign_in(factory: Factory) -> Result:
    for label, trouble in factory.store.state.troubles.items():
        if trouble.fault.kind == "auth":
            fix = "Sign in again or renew the key, then: factory start"
            return "fail", f"{label} was last refused: {trouble.fault.message}", fix
    results = [_login(factory, profile, model) for profile, model in _cast(factory)]
    worst = sorted(results, key=lambda result: ("fail", "warn", "ok").index(result[0]))
    return worst[0] if worst else ("warn", "There is no agent to ask.", None)


def _login(factory: Factory, profile: Profile, model: str | None) -> Result:
    name, trial = profile.name, f"factory harnesses test {profile.name}"
    if host := host_of(profile, model):
        return "ok", f"{name} lacks no key for {host}, which was not asked", None
    if profile.key_env and not os.environ.get(profile.key_env):
        return "fail", f"{name} needs ${profile.key_env}.", f"export {profile.key_env}=…"
    if provider_of(model) in profile.providers:
        return "ok", f"{name} needs no login for {model}", None
    if not (profile.signed_in and (program := find_program(profile, factory.project.root))):
        return "warn", f"{name} cannot be asked without a turn.", trial
    try:
        changes = {variable: expand(to, os.environ) for variable, to in profile.env.items()}
        argv, env = [str(program), *profile.signed_in], profile.default_env | os.environ | changes
        done = subprocess.run(argv, env=env, input=b"", capture_output=True, timeout=LOGIN_SECONDS)
    except subprocess.TimeoutExpired:
        return "warn", f"{name} did not say within {LOGIN_SECONDS} seconds.", trial
    if done.returncode == 0:
        return "ok", f"{name} is signed in", None
    # Codex does not count a key in the environment as a login.
    if any(env[variable] for variable in env if variable.endswith("API_KEY")):
        return "warn", f"{name} has no login, but a key in the environment may serve.", trial
    return "fail", f"{name} is not signed in.", f"Run `{profile.command}` and sign in."


def _workers(factory: Factory) -> Result:
    from bandit_py.actions.workers import check_workers

    assert factory.store.state.settings.temporal
    return "ok", check_workers(factory, factory.store.state.settings.temporal), None


def _checks(factory: Factory) -> Result:
    settings = factory.store.state.settings
    if not settings.checks:
        return "warn", "The project has no checks.", 'Add "checks" to config.json.'
    if absent := _absent(factory, settings.setup or ""):
        return "fail", f"`setup` needs '{absent}', which was not found.", "Install it."
    for check in settings.checks:
        absent = _absent(factory, check.command)
        if absent and not (settings.setup and f"/{absent}".startswith(settings.keep)):
            detail = f"The check '{check.name}' needs '{absent}', which was not found"
            if settings.setup:
                return "warn", f"{detail}; `setup` may bring it.", "Try it: factory init --try"
            return "fail", f"{detail}.", "Install it, or mend the check in config.json."
    return "ok", f"{count(len(settings.checks), 'check')}, each with its program", None


def _absent(factory: Factory, command: str) -> str | None:
    """The first program of a command, if the shell would not find it."""
    if (call := next(calls(command), None)) is None or "$" in call.words[0]:
        return None
    program = command.split()[0] if command.split()[0].isidentifier() else call.words[0]
    script = 'cd "./$2" && command -v "$1"'
    argv = ["sh", "-c", script, "doctor", program, call.folder]
    found = subprocess.run(argv, cwd=factory.project.root, capture_output=True).returncode == 0
    return None if found else program


def _sandbox(factory: Factory) -> Result:
    settings: Settings = factory.store.state.settings
    sandbox = choose_sandbox(factory.git, settings)
    if sandbox.active:
        return "ok", "bubblewrap works", None
    fix = (
        "On Linux, install bubblewrap." if settings.sandbox == "auto" else 'Set "sandbox": "auto".'
    )
    return "warn", sandbox.describe(), fix


def _panes(factory: Factory) -> Result:
    if name := multiplexer_name():
        return "ok", f"{name} is installed", None
    if any(profile.protocol == "herdr" for profile, _ in _cast(factory)):
        return "fail", "Serfs are to be visible, with no herdr or tmux.", "Install tmux."
    return "ok", "none are asked for (they would need herdr or tmux)", None


def _github(factory: Factory) -> Result:
    from bandit_py.actions.github import require_access

    require_access(factory)
    return "ok", "it is signed in, and sees the repository's pull requests", None


def _daemon(factory: Factory) -> Result:
    with factory.store.locked() as state:
        if state.daemon and daemon_runs(factory.project):
            return "ok", f"running (pid {state.daemon.pid})", None
        if cut := [str(card.id) for card in state.open_cards() if card.step]:
            return "warn", f"It died during a step of card {some(cut)}.", "factory start"
    return "ok", "not running; its lock is free", None


def _disk(factory: Factory) -> Result:
    cache = next(path for path in (cache_folder(), *cache_folder().parents) if path.exists())
    free, place = min((shutil.disk_usage(p).free, p) for p in (factory.project.root, cache))
    detail = f"{free / 1e9:,.1f} GB free at {place}"
    if free >= AMPLE_FREE_BYTES:
        return "ok", detail, None
    return "warn" if free >= LEAST_FREE_BYTES else "fail", detail, "Free some, or: factory clean"


# Each with the fix for an error that it raises.
CHECKS: dict[str, tuple[Callable[[Factory], Result], str]] = {
    "git": (_git, "Install a newer git."),
    "config": (_config, "Edit that file."),
    "log": (_log, "Mend that line, or restore the log from a backup."),
    "board": (_board, "factory replay"),
    "roles": (_roles, "factory replay"),
    "agent": (_agent, "Choose one from: factory harnesses"),
    "sign-in": (_sign_in, "Do that, then try it: factory harnesses test NAME"),
    "checks": (_checks, "Mend the check in config.json."),
    "sandbox": (_sandbox, 'Install bubblewrap, or set "sandbox": "auto".'),
    "panes": (_panes, "Mend the agent's settings first."),
    "gh": (_github, 'Mend that, or set "land": "merge".'),
    "workers": (_workers, "Mend that, or take `temporal` out of config.json."),
    "daemon": (_daemon, "Make .git/factory/ writable."),
    "disk": (_disk, "Make the project and the cache folder readable."),
}

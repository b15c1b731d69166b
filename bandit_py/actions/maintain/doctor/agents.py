"""The checks of whoever plays the roles."""

import os
import subprocess

from bandit_py.actions.agents.harnesses import host_of, players
from bandit_py.actions.agents.panes import multiplexer_name
from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Result
from bandit_py.core.config.model_names import provider_of
from bandit_py.core.config.profile import Profile
from bandit_py.core.text import list_some
from bandit_py.harness.launch import expand
from bandit_py.harness.profiles import find_program, is_installed, load_profiles

LOGIN_SECONDS = 30


def check_agent(factory: Factory) -> Result:
    cast = {profile.name: profile for profile, _ in _cast(factory)}
    absent = [p.command for p in cast.values() if not is_installed(p, factory.project.root)]
    if absent or not cast:
        fix = "Install it, or set `agent` in config.json to one from: factory harnesses"
        return "fail", f"Not installed: {list_some(absent) or 'any coding agent'}.", fix
    return "ok", f"{', '.join(cast)} found", None


def check_sign_in(factory: Factory) -> Result:
    for label, trouble in factory.store.state.backoffs.items():
        if trouble.fault.kind == "auth":
            fix = "Sign in again or renew the key, then: factory start"
            return "fail", f"{label} was last refused: {trouble.fault.message}", fix
    results = [_login(factory, profile, model) for profile, model in _cast(factory)]
    worst = sorted(results, key=lambda result: ("fail", "warn", "ok").index(result[0]))
    return worst[0] if worst else ("warn", "There is no agent to ask.", None)


def check_panes(factory: Factory) -> Result:
    if name := multiplexer_name():
        return "ok", f"{name} is installed", None
    if any(profile.protocol == "herdr" for profile, _ in _cast(factory)):
        return "fail", "Serfs are to be visible, with no herdr or tmux.", "Install tmux."
    return "ok", "none are asked for (they would need herdr or tmux)", None


def check_workers(factory: Factory) -> Result:
    from bandit_py.actions.agents import remote_workers

    assert factory.store.state.settings.temporal
    return "ok", remote_workers.check_workers(factory, factory.store.state.settings.temporal), None


def _cast(factory: Factory) -> list[tuple[Profile, str | None]]:
    """Each pair of a profile and a model that plays a role."""
    cast = players(factory.store.state, load_profiles(factory.project.harnesses), factory)
    pairs = [
        (profile, profile.model_for(role, seat.model)) for role, (profile, seat) in cast.items()
    ]
    return list({(p.name, provider_of(model)): (p, model) for p, model in pairs}.values())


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

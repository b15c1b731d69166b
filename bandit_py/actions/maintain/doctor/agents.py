"""The doctor's checks of the coding agents that play the roles."""

import os
import subprocess

from bandit_py.actions.agents.harnesses import agents_by_role, host_of
from bandit_py.actions.agents.panes import multiplexer_name
from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Result
from bandit_py.core.config.model_names import provider_of
from bandit_py.core.config.profile import Profile
from bandit_py.core.text import list_some
from bandit_py.harness.launch import expand_variables
from bandit_py.harness.profiles import find_program, is_installed, load_profiles

LOGIN_SECONDS = 30


def check_agent(factory: Factory) -> Result:
    """Check that the program of every agent that plays a role is installed."""
    profiles = {profile.name: profile for profile, _ in _agents_in_use(factory)}
    root = factory.project.root
    absent = [profile.command for profile in profiles.values() if not is_installed(profile, root)]
    if absent or not profiles:
        fix = "Install it, or set `agent` in config.json to one from: factory harnesses"
        return "fail", f"Not installed: {list_some(absent) or 'any coding agent'}.", fix
    return "ok", f"{', '.join(profiles)} found", None


def check_sign_in(factory: Factory) -> Result:
    """Check that every agent in use is signed in, and return the worst result."""
    for label, backoff in factory.store.state.backoffs.items():
        if backoff.fault.kind == "auth":
            fix = "Sign in again or renew the key, then: factory start"
            return "fail", f"{label} was last refused: {backoff.fault.message}", fix
    results = [_check_login(factory, profile, model) for profile, model in _agents_in_use(factory)]
    if not results:
        return "warn", "There is no agent to ask.", None
    return min(results, key=lambda result: ("fail", "warn", "ok").index(result[0]))


def check_panes(factory: Factory) -> Result:
    """Check that herdr or tmux is installed if any serf is to run in a visible pane."""
    if name := multiplexer_name():
        return "ok", f"{name} is installed", None
    if any(profile.protocol == "herdr" for profile, _ in _agents_in_use(factory)):
        return "fail", "Serfs are to be visible, with no herdr or tmux.", "Install tmux."
    return "ok", "none are asked for (they would need herdr or tmux)", None


def check_workers(factory: Factory) -> Result:
    """Check that remote workers can be reached through Temporal."""
    from bandit_py.actions.agents import remote_workers

    temporal = factory.store.state.settings.temporal
    assert temporal
    return "ok", remote_workers.check_workers(factory, temporal), None


def _agents_in_use(factory: Factory) -> list[tuple[Profile, str | None]]:
    """Return a profile and model for each distinct agent and provider that plays a role."""
    by_role = agents_by_role(factory.store.state, load_profiles(factory.project.harnesses), factory)
    agents = {}
    for role, (profile, seat) in by_role.items():
        model = profile.model_for(role, seat.model)
        agents[profile.name, provider_of(model)] = (profile, model)
    return list(agents.values())


def _check_login(factory: Factory, profile: Profile, model: str | None) -> Result:
    """Check that one agent has a login or key for `model`, without spending a turn."""
    name = profile.name
    trial = f"factory harnesses test {name}"
    if host := host_of(profile, model):
        return "ok", f"{name} lacks no key for {host}, which was not asked", None
    if profile.key_env and not os.environ.get(profile.key_env):
        return "fail", f"{name} needs ${profile.key_env}.", f"export {profile.key_env}=…"
    if provider_of(model) in profile.providers:
        return "ok", f"{name} needs no login for {model}", None
    program = find_program(profile, factory.project.root)
    if not (profile.signed_in and program):
        return "warn", f"{name} cannot be asked without a turn.", trial
    try:
        changes = {
            variable: expand_variables(to, os.environ) for variable, to in profile.env.items()
        }
        argv = [str(program), *profile.signed_in]
        env = profile.default_env | os.environ | changes
        done = subprocess.run(argv, env=env, input=b"", capture_output=True, timeout=LOGIN_SECONDS)
    except subprocess.TimeoutExpired:
        return "warn", f"{name} did not say within {LOGIN_SECONDS} seconds.", trial
    if done.returncode == 0:
        return "ok", f"{name} is signed in", None
    # Codex does not count a key in the environment as a login.
    if any(env[variable] for variable in env if variable.endswith("API_KEY")):
        return "warn", f"{name} has no login, but a key in the environment may serve.", trial
    return "fail", f"{name} is not signed in.", f"Run `{profile.command}` and sign in."

"""The doctor's checks of the coding agents that play the roles."""

import os
from contextlib import suppress

from bandit_py.actions.agents.harnesses import agents_by_role, host_of
from bandit_py.actions.agents.panes import multiplexer_name
from bandit_py.actions.agents.probe import AgentProbe
from bandit_py.actions.factory import Factory
from bandit_py.actions.maintain.doctor.findings import Result
from bandit_py.core.config.model_names import provider_of
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.schedule.budgets import budgets_in_force
from bandit_py.core.text import list_some
from bandit_py.harness.profiles import choose_profile, installed_agents, is_installed, load_profiles
from bandit_py.steps.turn.network import require_confinable


def check_agent(factory: Factory) -> Result:
    """Check that the program of every agent in use is installed, starts and is new enough."""
    probes = {probe.profile.name: probe for _, probe in _probes(factory)}
    profiles = {name: probe.profile for name, probe in probes.items()}
    root = factory.project.root
    absent = [profile.command for profile in profiles.values() if not is_installed(profile, root)]
    if not profiles:
        fix = "Install one of those in `factory harnesses`, or add your own there."
        return "fail", "No coding agent is installed.", fix
    if absent:
        fix = "Install it, or set `agent` in config.json to one from: factory harnesses"
        return "fail", f"Not installed: {list_some(absent)}.", fix
    for probe in probes.values():
        require_confinable(probe.profile, factory.store.state.settings)
        if problem := probe.unfit_program:
            return "fail", problem.detail, problem.fix
    return "ok", f"{', '.join(profiles)} found", None


def check_sign_in(factory: Factory) -> Result:
    """Check that every agent in use is signed in, and return the worst result."""
    for label, backoff in factory.store.state.backoffs.items():
        if backoff.fault.kind == "auth":
            fix = "Sign in again or renew the key, then: factory start"
            return "fail", f"{label} was last refused: {backoff.fault.message}", fix
    results = [_check_login(probe) for _, probe in _probes(factory)]
    if not results:
        return "warn", "There is no agent to ask.", None
    return min(results, key=lambda result: ("fail", "warn", "ok").index(result[0]))


def check_payment(factory: Factory) -> Result:
    """Name what pays for each role, and warn of a bill per token that is needless or unlimited."""
    roles_by_payment: dict[str, list[str]] = {}
    problem = None
    is_by_token = False
    for roles, probe in _probes(factory):
        payment = None
        with suppress(FactoryError, FaultError):  # Such an agent has a finding of its own.
            payment = probe.payment()
            problem = problem or probe.unused_subscription(payment)
        described = (
            payment.describe() if payment else f"{probe.profile.name} does not say what pays"
        )
        roles_by_payment.setdefault(described, []).extend(roles)
        is_by_token |= bool(payment and payment.by_token)
    detail = "; ".join(
        f"{', '.join(dict.fromkeys(roles))}: {paid}" for paid, roles in roles_by_payment.items()
    )
    if problem:
        return "warn", f"{detail}. {problem.detail}", problem.fix
    if is_by_token and not budgets_in_force(factory.store.state.settings):
        return "warn", f"{detail}. No budget is set.", 'Add to config.json: "daily_budget_usd": 20'
    return "ok", detail or "there is no agent", None


def check_panes(factory: Factory) -> Result:
    """Check that herdr or tmux is installed if any serf is to run in a visible pane."""
    if name := multiplexer_name():
        return "ok", f"{name} is installed", None
    if any(probe.profile.protocol == "herdr" for _, probe in _probes(factory)):
        return "fail", "Serfs are to be visible, with no herdr or tmux.", "Install tmux."
    return "ok", "none are asked for (they would need herdr or tmux)", None


def check_workers(factory: Factory) -> Result:
    """Check that remote workers can be reached through Temporal."""
    from bandit_py.actions.agents import remote_workers

    temporal = factory.store.state.settings.temporal
    assert temporal
    return "ok", remote_workers.check_workers(factory, temporal), None


def _probes(factory: Factory) -> list[tuple[list[str], AgentProbe]]:
    """Return the roles that use each distinct agent and provider, and a probe of it."""
    state = factory.store.state
    profiles = load_profiles(factory.project.harnesses)
    roles: dict[tuple[str, str | None], list[str]] = {}
    probes: dict[tuple[str, str | None], AgentProbe] = {}
    seats = [(role, seat) for role, (_, seat) in agents_by_role(state, profiles, factory).items()]
    first = next(iter(installed_agents(profiles, factory.project.root)), None)
    pool = state.pool(RunOptions(first_installed=first)).values()
    seats += [("actor (pool)", seat) for seat in pool if seat.agent or seat.transport]
    for role, seat in seats:
        profile = choose_profile(profiles, seat)
        model = profile.model_for(role, seat.model)
        key = profile.name, provider_of(model)
        roles.setdefault(key, []).append(role)
        probes.setdefault(key, AgentProbe(factory, profile, model))
    return [(roles[key], probe) for key, probe in probes.items()]


def _check_login(probe: AgentProbe) -> Result:
    """Check that one agent has a login or key that it can use, without spending a turn."""
    profile = probe.profile
    name = profile.name
    trial = f"factory harnesses test {name}"
    if host := host_of(profile, probe.model):
        return "ok", f"{name} lacks no key for {host}, which was not asked", None
    if profile.key_env and not os.environ.get(profile.key_env):
        return "fail", f"{name} needs ${profile.key_env}.", f"export {profile.key_env}=…"
    if provider_of(probe.model) in profile.providers:
        return "ok", f"{name} needs no login for {probe.model}", None
    if not is_installed(profile, probe.factory.project.root):
        return "warn", f"{name} cannot be asked without a turn.", trial
    login = probe.login()
    payment = probe.payment(login)
    if problem := probe.hidden_login(payment):
        return "fail", problem.detail, problem.fix
    if login.status is None:
        return "warn", f"{name} did not say whether it is signed in.", trial
    if login.status == 0 and profile.payers and not payment:
        return "warn", f"{name} shows no login that is known to serve its model.", trial
    if login.status == 0 or (payment and payment.variable):
        return "ok", f"{name} is signed in", None
    if login.sandbox_advice:
        return "fail", f"{name} is not signed in inside the sandbox.", login.sandbox_advice
    # Codex does not count a key in the environment as a login.
    if any(value for variable, value in login.env.items() if variable.endswith("API_KEY")):
        return "warn", f"{name} has no login, but a key in the environment may serve.", trial
    return "fail", f"{name} is not signed in.", f"Run `{profile.command}` and sign in."

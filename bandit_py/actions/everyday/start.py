"""Runs the daemon in this process."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta

from bandit_py.actions.agents.harnesses import host_of
from bandit_py.actions.agents.probe import AgentProbe
from bandit_py.actions.everyday.init import installed_agents
from bandit_py.actions.factory import Factory
from bandit_py.actions.interrupts import calling_on_interrupt
from bandit_py.core.config.model_names import provider_of
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.config.settings import RunOptions, Seat, Settings
from bandit_py.core.describe.amounts import format_clock
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.events import Event
from bandit_py.core.events.faults import FaultError
from bandit_py.core.schedule.budgets import budgets_in_force
from bandit_py.core.state import State
from bandit_py.daemon.loop import Daemon
from bandit_py.daemon.printer import Printer
from bandit_py.harness.prices import price_of
from bandit_py.harness.profiles import choose_profile, is_installed, load_profiles
from bandit_py.steps.turn.network import require_confinable
from bandit_py.system.git import signing
from bandit_py.system.sandbox.bubblewrap import choose_sandbox

SOURCES_WITHOUT_BUDGET = (
    "Warning: sources add cards by themselves, and no budget limits what those cost in all. "
    "Set `daily_budget_usd` or `daily_budget_tokens` in .bandit/config.json."
)


def start(
    factory: Factory,
    run: RunOptions,
    drain: bool,
    on_event: Callable[[Event], None],
    say: Callable[[str], None],
) -> bool:
    """Run the daemon until it ends, and tell whether every card of the run is then finished.

    With `drain` it ends once no card can move.
    """
    factory.git.require_version()
    factory.require_human()
    with factory.session(*run.only) as state:
        settings = state.settings
        needs_agent = not (run.only and all(state.card(n).is_plain_revert for n in run.only))
    run = run.with_first_installed(next(iter(installed_agents(factory)), None))
    # A parent that only hands cards on needs no agent of its own.
    if state.family.children and not state.seat("actor", run=run).agent:
        needs_agent = False
    greeting = list(_startup_lines(factory, settings, run)) if needs_agent else []
    if problem := signing.problem(factory.git):
        greeting.append(f"Warning: {problem} Finished cards will wait in review. {signing.ADVICE}")
    if settings.sources and not (run.only or _limits_all_cards(settings)):
        greeting.append(SOURCES_WITHOUT_BUDGET)
    remote_steps = None
    if settings.temporal:
        from bandit_py.actions.agents.remote_workers import dispatcher_for

        remote_steps = dispatcher_for(factory, settings.temporal)
    store = factory.store
    warn = store.on_warning
    try:
        with Printer(say) as printer:
            daemon = Daemon(store, run, printer.queued(say), remote_steps)
            store.on_event = printer.queued(on_event)
            store.on_warning = printer.queued(warn)
            with calling_on_interrupt(lambda _: daemon.stop()):
                daemon.run(drain or bool(run.only), greeting, printer.flush)
    except (OSError, sqlite3.OperationalError) as error:
        raise FactoryError(
            f"The daemon has stopped, since it cannot use its files: {error}. If the disk is "
            "full, free some space. The log and the agents' edits are whole. Next: factory start"
        ) from None
    finally:
        store.on_event = on_event
        store.on_warning = warn
    state = factory.store.state
    if run.only:
        return state.open_ids.isdisjoint(run.only)
    if run.max_cards:
        return state.open_ids.isdisjoint(state.run_cards)
    return not state.open_ids


def next_time(text: str) -> float:
    """Return the Unix time at which the local clock next reads `text`, such as 06:00."""
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", text.strip())
    if not match:
        raise FactoryError(f"--until '{text}' is not a time of day. Write it as in 06:00 or 23:30.")
    hour, minute, second = map(int, match.groups("0"))
    # With no zone, so that a change of the clocks in the night does not shift it.
    now = datetime.now(UTC).astimezone().replace(tzinfo=None)
    then = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
    return (then if then > now else then + timedelta(days=1)).timestamp()


def _limits_all_cards(settings: Settings) -> bool:
    """Tell whether a budget is set for the day or the project, and not only for each card."""
    return any(not name.startswith("card_") for name in budgets_in_force(settings))


def _startup_lines(factory: Factory, settings: Settings, run: RunOptions) -> Iterator[str]:
    """Yield what the daemon prints first: each role's agent and payer, the limits and the sandbox.

    Raise if an agent is not installed or lacks its key.
    """
    profiles = load_profiles(factory.project.harnesses)
    warnings: list[str | None] = []
    roles_by_agent: dict[str, list[str]] = {}
    payments: dict[tuple[str, str | None], str] = {}
    problems: list[str] = []
    for role, seat in _seats(factory.store.state, run):
        if settings.temporal and seat.transport != "herdr":
            if not (seat.agent or seat.transport):
                raise FactoryError(
                    "Which agent are the workers to run? Set `agent` in config.json."
                )
            where = f"{seat.label}, on workers of {settings.temporal.address}"
            roles_by_agent.setdefault(where, []).append(role)
            if known := profiles.get(seat.agent or ""):
                require_confinable(known, settings)
                warnings.append(budget_warning(known, known.model_for(role, seat.model), settings))
            continue
        profile = installed_profile(factory, profiles, seat)
        require_confinable(profile, settings)
        model = profile.model_for(role, seat.model)
        agent = f"{profile.name}, on {model or 'its own default model'}"
        host = host_of(profile, model)
        if host:
            agent += f" at {host}"
        key = profile.name, provider_of(model)
        if key not in payments:
            payments[key], found = _ask_agent(AgentProbe(factory, profile, model))
            problems += found
        roles_by_agent.setdefault(agent + payments[key], []).append(role)
        warnings.append(budget_warning(profile, model, settings))
    yield from (f"{', '.join(roles)}: {agent}" for agent, roles in roles_by_agent.items())
    yield from (f"Warning: {problem}" for problem in dict.fromkeys(problems))
    yield _describe_limits(settings, run)
    if budgets_in_force(settings):
        yield from (f"Warning: {warning}" for warning in dict.fromkeys(warnings) if warning)
    yield choose_sandbox(factory.git, settings).describe()


def _ask_agent(probe: AgentProbe) -> tuple[str, list[str]]:
    """Return the end of an agent's line, which says what pays, and any warnings about the agent."""
    try:
        payment = probe.payment()
        found = probe.unfit_program, probe.unused_subscription(payment), probe.hidden_login(payment)
    except FaultError:  # An agent that cannot start says so in its first turn.
        return "", []
    warnings = [f"{problem.detail} {problem.fix}" for problem in found if problem]
    return f", {payment.describe()}" if payment else "", warnings


def _describe_limits(settings: Settings, run: RunOptions) -> str:
    """Return one line with the limits and budgets of this run."""
    budgets = budgets_in_force(settings)
    limits = {
        "workers": run.workers or settings.workers,
        "rounds": settings.rounds,
        "turn_seconds": f"{settings.turn_seconds:g}",
        "max cards": run.max_cards,
        "until": format_clock(run.until) if run.until else None,
        **{name: f"{limit:,.10g}" for name, limit in budgets.items()},
    }
    named = ", ".join(f"{name} {value}" for name, value in limits.items() if value)
    return f"limits: {named}" if budgets else f"limits: {named}, no budget"


def _seats(state: State, run: RunOptions) -> Iterator[tuple[str, Seat]]:
    """Yield each main role with its seat (agent and model), and any role with an unusual one."""
    shown = [r for r in (*state.settings.visible, *(run.visible or ())) if r not in ("all", "none")]
    for source, roles in (("config.json: roles", state.settings.roles), ("visible", shown)):
        if unknown := next((role for role in roles if role not in state.crew), None):
            raise FactoryError(f"{source}: there is no '{unknown}'. {suggest(unknown, state.crew)}")
    yield from (("actor (pool)", seat) for seat in state.pool(run).values())
    usual = state.seat("", run=run)
    for role in dict.fromkeys((*MAIN_ROLES, *state.crew)):
        for seat in dict.fromkeys(state.seat(role, chair, run) for chair in (0, 1)):
            if role in MAIN_ROLES or seat != usual:
                yield role, seat


def budget_warning(profile: Profile, model: str | None, settings: Settings) -> str | None:
    """Return a warning if a budget cannot be enforced on this agent and model, or else None."""
    in_dollars = any(name.endswith("usd") for name in budgets_in_force(settings))
    if profile.reports == "nothing":
        return f"{profile.name} reports no usage, so the budget cannot be enforced on its turns."
    if not in_dollars or profile.reports == "cost" or price_of(model, settings.prices):
        return None
    if profile.reports == "tokens":
        return (
            f"{profile.name} reports only tokens, and its model has no known price, so a dollar "
            "budget cannot be enforced. Set `model`, `prices` or a budget in tokens."
        )
    return (
        f"{profile.name} gives its cost when a turn ends. Unless its model has a known price "
        "(see `prices`), a dollar budget cannot stop it mid-turn."
    )


def installed_profile(factory: Factory, profiles: Mapping[str, Profile], seat: Seat) -> Profile:
    """Return the profile of the seat's agent, or raise if its program is not installed."""
    profile = choose_profile(profiles, seat)
    if not is_installed(profile, factory.project.root):
        raise FactoryError(
            f"The agent {profile.name} is not installed: no program '{profile.command}' was "
            "found. Install it, or choose another with --agent."
        )
    return profile

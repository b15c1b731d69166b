"""Runs the daemon in this process."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime, timedelta

from bandit_py.actions.agents.harnesses import host_of
from bandit_py.actions.everyday.init import installed_agents
from bandit_py.actions.factory import Factory
from bandit_py.actions.interrupts import calling_on_interrupt
from bandit_py.core.config.profile import Profile
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.config.settings import RunOptions, Seat, Settings
from bandit_py.core.describe.events import format_clock
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.events import Event
from bandit_py.core.schedule.budgets import budgets_in_force
from bandit_py.core.state import State
from bandit_py.daemon.loop import Daemon
from bandit_py.daemon.printer import Printer
from bandit_py.harness.prices import price_of
from bandit_py.harness.profiles import choose_profile, is_installed, load_profiles
from bandit_py.system.sandbox.bubblewrap import choose_sandbox


def start(
    factory: Factory,
    run: RunOptions,
    drain: bool,
    on_event: Callable[[Event], None],
    say: Callable[[str], None],
) -> bool:
    """True if every card of the run is done when the daemon ends."""
    factory.git.require_version()
    factory.require_human()
    with factory.session(*run.only) as state:
        settings = state.settings
        needs_agent = not (run.only and all(state.card(n).is_plain_revert for n in run.only))
    run = run.model_copy(update={"first_installed": next(iter(installed_agents(factory)), None)})
    # A parent that only hands cards on needs no agent of its own.
    needs_agent &= not state.family.children or bool(state.seat("actor", run=run).agent)
    greeting = list(_greeting(factory, settings, run)) if needs_agent else []
    relay = None
    if settings.temporal:
        from bandit_py.actions.agents.remote_workers import relay_for

        relay = relay_for(factory, settings.temporal)
    store = factory.store
    warn = store.on_warning
    try:
        with Printer(say) as printer:
            daemon = Daemon(store, run, printer.queued(say), relay)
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
    meant = run.only or (state.run_cards if run.max_cards else state.open_ids)
    return not state.open_ids.intersection(meant)


def next_time(text: str) -> float:
    """When the local clock next reads `text`."""
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", text.strip())
    if not match:
        raise FactoryError(f"--until '{text}' is not a time of day. Write it as in 06:00 or 23:30.")
    hour, minute, second = map(int, match.groups("0"))
    # With no zone, so that a change of the clocks in the night does not shift it.
    now = datetime.now(UTC).astimezone().replace(tzinfo=None)
    then = now.replace(hour=hour, minute=minute, second=second, microsecond=0)
    return (then if then > now else then + timedelta(days=1)).timestamp()


def _greeting(factory: Factory, settings: Settings, run: RunOptions) -> Iterator[str]:
    profiles = load_profiles(factory.project.harnesses)
    budgets = budgets_in_force(settings)
    doubts = {}
    players: dict[str, list[str]] = {}
    for role, seat in _seats(factory.store.state, run):
        if settings.temporal and seat.transport != "herdr":
            if not (seat.agent or seat.transport):
                raise FactoryError(
                    "Which agent are the workers to run? Set `agent` in config.json."
                )
            where = f"{seat.label}, on workers of {settings.temporal.address}"
            players.setdefault(where, []).append(role)
            if known := profiles.get(seat.agent or ""):
                doubts[budget_doubt(known, known.model_for(role, seat.model), settings)] = True
            continue
        profile = installed_profile(factory, profiles, seat)
        model = profile.model_for(role, seat.model)
        player = f"{profile.name}, on {model or 'its own default model'}"
        host = host_of(profile, model)
        players.setdefault(f"{player} at {host}" if host else player, []).append(role)
        doubts[budget_doubt(profile, model, settings)] = True
    yield from (f"{', '.join(roles)}: {player}" for player, roles in players.items())
    limits = {
        "workers": run.workers or settings.workers,
        "rounds": settings.rounds,
        "turn_seconds": f"{settings.turn_seconds:g}",
        "max cards": run.max_cards,
        "until": run.until and format_clock(run.until),
        **{name: f"{limit:,.10g}" for name, limit in budgets.items()},
    }
    named = ", ".join(f"{name} {value}" for name, value in limits.items() if value)
    yield f"limits: {named}" + ("" if budgets else ", no budget")
    yield from (f"Warning: {doubt}" for doubt in doubts if doubt and budgets)
    yield choose_sandbox(factory.git, settings).describe()


def _seats(state: State, run: RunOptions) -> Iterator[tuple[str, Seat]]:
    """The main roles, and any other that is played differently."""
    shown = [r for r in (*state.settings.visible, *(run.visible or ())) if r not in ("all", "none")]
    for source, roles in (("config.json: roles", state.settings.roles), ("visible", shown)):
        if stray := next((role for role in roles if role not in state.crew), None):
            raise FactoryError(f"{source}: there is no '{stray}'. {suggest(stray, state.crew)}")
    yield from (("actor (pool)", seat) for seat in state.pool(run).values())
    usual = state.seat("", run=run)
    for role in dict.fromkeys((*MAIN_ROLES, *state.crew)):
        for seat in dict.fromkeys(state.seat(role, chair, run) for chair in (0, 1)):
            if role in MAIN_ROLES or seat != usual:
                yield role, seat


def budget_doubt(profile: Profile, model: str | None, settings: Settings) -> str | None:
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
    if not is_installed(profile := choose_profile(profiles, seat), factory.project.root):
        raise FactoryError(
            f"The agent {profile.name} is not installed: no program '{profile.command}' was "
            "found. Install it, or choose another with --agent."
        )
    return profile

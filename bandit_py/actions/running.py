"""Runs the daemon in this process."""

import signal
from collections.abc import Callable

from bandit_py.actions.factory import Factory
from bandit_py.actions.setup import installed_agents
from bandit_py.core.errors import FactoryError, suggest
from bandit_py.core.events import Event
from bandit_py.core.settings import RunOptions, Seat, Settings, seat_of
from bandit_py.daemon.loop import Daemon
from bandit_py.harness.profiles import is_installed, load_profiles
from bandit_py.system.sandbox import choose_sandbox

ROLES = ("actor", "grader")
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def start(
    factory: Factory,
    run: RunOptions,
    drain: bool,
    on_event: Callable[[Event], None],
    say: Callable[[str], None],
) -> bool:
    """True if every card is done when the daemon ends."""
    factory.git.require_version()
    with factory.session() as state:
        settings = state.settings
    run = run.model_copy(update={"first_installed": next(iter(installed_agents(factory)), None)})
    seats = _seats(factory, settings, run)
    crew = ", ".join(f"{role}: {seat.label}" for role, seat in seats.items())
    reach = choose_sandbox(factory.git, settings).describe()
    daemon = Daemon(factory.store, run, say)
    factory.store.on_event = on_event
    # A signal that was ignored when we began, as under nohup, stays ignored.
    numbers = [
        n for n in STOP_SIGNALS if n == signal.SIGINT or signal.getsignal(n) != signal.SIG_IGN
    ]
    before = {number: signal.signal(number, lambda *_: daemon.stop()) for number in numbers}
    try:
        daemon.run(drain, greeting=[f"{crew}; workers: {run.workers or settings.workers}", reach])
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
    return not factory.store.state.open_ids


def _seats(factory: Factory, settings: Settings, run: RunOptions) -> dict[str, Seat]:
    profiles = load_profiles(factory.project.harnesses)
    seats = {role: seat_of(role, settings, run) for role in ROLES}
    for seat in seats.values():
        if seat.agent is None:
            raise FactoryError(
                f"No coding agent is installed: none of {', '.join(profiles)} is on PATH. Install "
                "one, or describe your own in .bandit/harnesses/NAME.json."
            )
        if seat.agent not in profiles:
            raise FactoryError(f"There is no agent '{seat.agent}'. {suggest(seat.agent, profiles)}")
        if not is_installed(profile := profiles[seat.agent], factory.project.root):
            raise FactoryError(
                f"The agent {seat.agent} is not installed: no program '{profile.command}' was "
                "found. Install it, or choose another with --agent."
            )
    return seats

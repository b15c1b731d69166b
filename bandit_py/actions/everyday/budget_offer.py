"""Tells whether `factory .` should offer a daily budget."""

from contextlib import suppress

from bandit_py.actions.agents.probe import AgentProbe
from bandit_py.actions.everyday.init import installed_agents, written_config
from bandit_py.actions.factory import Factory
from bandit_py.core.config.serf import MAIN_ROLES
from bandit_py.core.config.settings import RunOptions, Seat
from bandit_py.core.errors import FactoryError
from bandit_py.core.events.faults import FaultError
from bandit_py.core.payment import Payment
from bandit_py.core.schedule.budgets import budgets_in_force
from bandit_py.harness.profiles import choose_profile, load_profiles
from bandit_py.store.config_files import CONFIG, LOCAL_CONFIG


def unlimited_payment(factory: Factory, flags: Seat) -> Payment | None:
    """Return what is billed per token for a main role, if the user has never chosen a budget.

    A `daily_budget_usd` of null is a choice too.
    """
    with factory.session() as state:
        written = written_config(factory, CONFIG) | written_config(factory, LOCAL_CONFIG)
    if "daily_budget_usd" in written or budgets_in_force(state.settings):
        return None
    profiles = load_profiles(factory.project.harnesses)
    run = RunOptions(seat=flags, first_installed=next(iter(installed_agents(factory)), None))
    seats = [*(state.seat(role, run=run) for role in MAIN_ROLES), *state.pool(run).values()]
    for seat in dict.fromkeys(seats):
        with suppress(FactoryError, FaultError):  # The start that follows says what is wrong.
            profile = choose_profile(profiles, seat)
            payment = AgentProbe(factory, profile, profile.model_for("actor", seat.model)).payment()
            if payment and payment.by_token:
                return payment
    return None

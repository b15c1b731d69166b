"""Makes a pool for the governor from the models that the actor's agent lists in its profile."""

from bandit_py.actions.factory import Factory
from bandit_py.core.config.settings import RunOptions, Seat
from bandit_py.core.errors import FactoryError
from bandit_py.harness.profiles import choose_profile, installed_agents, load_profiles


def offered_pool(factory: Factory, chosen: Seat) -> list[dict[str, str]]:
    """Return a `pool` of the actor's models, cheapest first, with `chosen` over the config.

    It is empty if the user has chosen the actor's model or a pool, or if there is no choice.
    """
    state = factory.store.state
    profiles = load_profiles(factory.project.harnesses)
    first = next(iter(installed_agents(profiles, factory.project.root)), None)
    seat = state.seat("actor", run=RunOptions(seat=chosen, first_installed=first))
    try:
        profile = choose_profile(profiles, seat)
    except FactoryError:  # `start` and `doctor` report a missing agent in their own words.
        return []
    models = list(dict.fromkeys(profile.pool_models))
    has_chosen = seat.model or profile.model or state.settings.pool
    if has_chosen or len(models) < 2:
        return []
    return [{"agent": seat.agent or profile.name, "model": model} for model in models]

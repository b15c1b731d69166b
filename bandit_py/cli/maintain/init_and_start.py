"""`factory .`, which sets a project up and starts its daemon."""

import math
from contextlib import suppress

import typer

from bandit_py.actions.factory import Factory
from bandit_py.cli.everyday.init import set_up_project
from bandit_py.cli.everyday.start import Drain, Visible, Workers, read_roles, start_daemon
from bandit_py.cli.options import Agent, Model, Transport, given
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.core.config.model_names import SHORTHANDS
from bandit_py.core.config.settings import Seat

NO_BUDGET = "none"
OFFERED_DAILY_USD = "20"
OWN_MODEL = "the agent's own choice"
POOL = "pool"
POOL_MEANING = """\
With `pool`, the actor gets one of {models}, and the gate shows when a cheap one will do.
That can take more rounds. On a subscription it may spare your usage limit, but not your bill."""


def init_and_start(
    agent: Agent = None,
    model: Model = None,
    transport: Transport = None,
    visible: Visible = None,
    workers: Workers = None,
    drain: Drain = False,
) -> None:
    """Init and start in one. On a terminal it asks for the agent, the model and a daily budget."""
    factory = set_up_project()
    if is_interactive():
        if not agent:
            _ask_for_agent(factory, model, transport)
        _offer_budget(
            factory, Seat.read(given(agent=agent, model=model, transport=transport), "The flags")
        )
    start_daemon(agent, model, transport, visible, workers, drain)


def _ask_for_agent(factory: Factory, model: str | None, transport: str | None) -> None:
    """Ask for the agent, a model or pool, and the visible roles. Ask nothing if an agent is set."""
    from bandit_py.actions.agents.harnesses import ollama_models
    from bandit_py.actions.agents.panes import multiplexer_name
    from bandit_py.actions.everyday.init import configure, installed_agents
    from bandit_py.actions.everyday.pool_offer import offered_pool

    if factory.store.state.settings.agent:
        return
    agent = _pick("Agent", [*installed_agents(factory), "api"], only_listed=True)
    own = [] if agent == "api" else [OWN_MODEL]
    pool = offered_pool(
        factory, Seat(agent=agent, model=model or None, transport=transport or None)
    )
    if pool:
        say(POOL_MEANING.format(models=", ".join(arm["model"] for arm in pool)))
        # Where agents have worked already, pressing Enter must change nothing.
        has_run = factory.store.state.daemon is not None
        own.insert(len(own) if has_run else 0, POOL)
    if not model:
        model = _pick("Model (or type provider/id)", [*own, *SHORTHANDS, *ollama_models()])
    shown = "none"
    if multiplexer_name() and agent != "api":
        choices = ["none", "actor", "actor,critic", "all"]
        shown = _pick("Serfs to show in panes", choices, only_listed=True)
    if pool and model == POOL:
        configure(factory, pool=pool)
        model = None
    if model == OWN_MODEL:
        model = None
    configure(factory, **given(agent=agent, model=model, visible=read_roles(shown) or None))


def _offer_budget(factory: Factory, flags: Seat) -> None:
    """Ask for a daily budget if a role is billed per token and no budget was ever chosen."""
    from bandit_py.actions.everyday.budget_offer import unlimited_payment
    from bandit_py.actions.everyday.init import configure

    payment = unlimited_payment(factory, flags)
    if payment is None:
        return
    say(f"Turns are {payment.describe()}, and no budget is set.")
    # Where agents have worked already, pressing Enter must change nothing.
    default = OFFERED_DAILY_USD if factory.store.state.daemon is None else NO_BUDGET
    while True:
        typed = str(typer.prompt("Daily budget in dollars, or none", default=default)).strip()
        if typed.lower() == NO_BUDGET:
            configure(factory, daily_budget_usd=None)
            return
        with suppress(ValueError):
            if 0 < (dollars := float(typed.removeprefix("$"))) < math.inf:
                configure(factory, daily_budget_usd=dollars)
                return
        warn(f"'{typed}' is not an amount. Type a number above 0, such as 12.50, or none.")


def _pick(question: str, choices: list[str], only_listed: bool = False) -> str:
    """Ask for one of the choices by number or name. Other text passes too, unless `only_listed`."""
    numbered = {str(number): choice for number, choice in enumerate(choices, 1)}
    for number, choice in numbered.items():
        say(f"  {number}. {choice}")
    while True:
        typed = str(typer.prompt(question, default=choices[0])).strip()
        choice = numbered.get(typed, typed)
        if choice in choices or not (only_listed or typed.isdigit()):
            return choice
        warn(f"Choose a number from 1 to {len(choices)}.")

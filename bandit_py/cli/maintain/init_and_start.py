"""`factory .`, which sets a project up and starts its daemon."""

import typer

from bandit_py.actions.factory import Factory
from bandit_py.cli.everyday.init import set_up_project
from bandit_py.cli.everyday.start import Drain, Visible, Workers, read_roles, start_daemon
from bandit_py.cli.options import Agent, Model, Transport, given
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.core.config.model_names import SHORTHANDS

OWN_MODEL = "the agent's own choice"


def init_and_start(
    agent: Agent = None,
    model: Model = None,
    transport: Transport = None,
    visible: Visible = None,
    workers: Workers = None,
    drain: Drain = False,
) -> None:
    """Init and start in one. On a terminal it asks for the agent and the model."""
    factory = set_up_project()
    if is_interactive() and not agent:
        _ask_for_agent(factory, model)
    start_daemon(agent, model, transport, visible, workers, drain)


def _ask_for_agent(factory: Factory, model: str | None) -> None:
    """Ask for the agent, the model and the visible roles and save them, unless an agent is set."""
    from bandit_py.actions.agents.harnesses import ollama_models
    from bandit_py.actions.agents.panes import multiplexer_name
    from bandit_py.actions.everyday.init import configure, installed_agents

    if factory.store.state.settings.agent:
        return
    agent = _pick("Agent", [*installed_agents(factory), "api"], only_listed=True)
    own = [] if agent == "api" else [OWN_MODEL]
    if not model:
        model = _pick("Model (or type provider/id)", [*own, *SHORTHANDS, *ollama_models()])
    shown = "none"
    if multiplexer_name() and agent != "api":
        choices = ["none", "actor", "actor,critic", "all"]
        shown = _pick("Serfs to show in panes", choices, only_listed=True)
    if model == OWN_MODEL:
        model = None
    configure(factory, **given(agent=agent, model=model, visible=read_roles(shown) or None))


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

"""The commands that set a factory up."""

from pathlib import Path

import typer

from bandit_py.actions.factory import Factory
from bandit_py.cli.common import Agent, Model, given
from bandit_py.cli.output import is_interactive, say, warn
from bandit_py.cli.running import Drain, Workers, start


def init() -> None:
    """Set up .bandit/ in this repository. Safe to repeat."""
    _initialise()
    say('Next: factory task "TITLE" --accept "CRITERION", then factory start')


def init_and_start(
    agent: Agent = None, model: Model = None, workers: Workers = None, drain: Drain = False
) -> None:
    """Init and start in one. On a terminal it asks for the agent and the model."""
    factory = _initialise()
    if is_interactive() and not agent:
        _ask_for_agent(factory, model)
    start(agent, model, workers, drain)


def _initialise() -> Factory:
    from bandit_py.actions.setup import initialise

    factory, is_new = initialise(Path.cwd(), warn)
    say(f"{'Set up' if is_new else 'Already set up:'} {factory.project.home}", bold=True)
    return factory


def _ask_for_agent(factory: Factory, model: str | None) -> None:
    from bandit_py.actions.setup import configure, installed_agents

    agents = installed_agents(factory)
    if factory.store.state.settings.agent or not agents:
        return
    agent = None
    while agent not in agents:
        agent = typer.prompt(f"Agent ({', '.join(agents)})", default=agents[0]).strip()
    question = "Model (provider/id; Enter for the agent's own choice)"
    model = model or typer.prompt(question, default="", show_default=False).strip()
    configure(factory, **given(agent=agent, model=model or None))

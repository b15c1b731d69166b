"""The commands that set a factory up and run it."""

import time
from pathlib import Path
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.cli.common import Agent, Model, given, here
from bandit_py.cli.output import is_interactive, say, say_event, unfailing, warn
from bandit_py.core import events as e
from bandit_py.core.settings import RunOptions
from bandit_py.core.story import clock

Workers = Annotated[int | None, typer.Option(metavar="N", help="How many actors work at once.")]
Drain = Annotated[
    bool, typer.Option("--drain", help="Return when no card can move: 0 if all are done, else 1.")
]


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


def start(
    agent: Agent = None, model: Model = None, workers: Workers = None, drain: Drain = False
) -> None:
    """Run the daemon: agents do the cards, and what is proven lands. Ctrl+C stops it."""
    flags = given(seat=given(agent=agent, model=model), workers=workers)
    all_done = run_daemon(here(), RunOptions.read(flags, "The flag"), drain)
    if drain and not all_done:
        warn("Not every card is done. See why: factory board")
        raise typer.Exit(1)


def run_daemon(factory: Factory, run: RunOptions, drain: bool) -> bool:
    from bandit_py.actions import running

    return running.start(factory, run, drain, unfailing(_say_step), unfailing(_say_notice))


def _say_notice(text: str) -> None:
    say(f"{clock(time.time())}       {text}")


def _say_step(event: e.Event) -> None:
    """A step gets its line when it ends; one that takes long is announced too."""
    is_quick_start = isinstance(event, e.StepStarted) and event.step != "work"
    is_plain_stack = isinstance(event, e.CardStacked) and not event.stack.conflicts
    if not (is_quick_start or is_plain_stack or isinstance(event, e.TurnProgressed)):
        say_event(event)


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

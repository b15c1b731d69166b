"""The command that runs the daemon."""

import time
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.cli.common import Agent, Model, given, here
from bandit_py.cli.output import say, say_event, unfailing, warn
from bandit_py.core import events as e
from bandit_py.core.settings import RunOptions
from bandit_py.core.story import clock

Workers = Annotated[int | None, typer.Option(metavar="N", help="How many actors work at once.")]
Drain = Annotated[
    bool, typer.Option("--drain", help="Return when no card can move: 0 if all are done, else 1.")
]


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

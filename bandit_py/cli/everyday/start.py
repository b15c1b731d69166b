"""`factory start`."""

import sys
from typing import Annotated

import typer

from bandit_py.actions.factory import Factory
from bandit_py.actions.steer import pause_stop
from bandit_py.cli.options import Agent, Model, Transport, given, open_current_factory
from bandit_py.cli.output import say, warn
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.describe.waiting_reasons import full_reason

NOT_ALL_DONE = "Not every card is done. See why: factory report"

Workers = Annotated[int | None, typer.Option(metavar="N", help="How many actors work at once.")]
Visible = Annotated[
    str | None,
    typer.Option(metavar="ROLES", help="Who works in a live pane: none, actor,critic or all."),
]
Drain = Annotated[
    bool, typer.Option("--drain", help="Return when no card can move: 0 if all are done, else 1.")
]


def start_daemon(
    agent: Agent = None,
    model: Model = None,
    transport: Transport = None,
    visible: Visible = None,
    workers: Workers = None,
    drain: Drain = False,
    only: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", help="Run just this card, then return. Repeatable."),
    ] = None,
    max_cards: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Take up N cards at most, then return.")
    ] = None,
    until: Annotated[
        str | None, typer.Option(metavar="HH:MM", help="Stop at this time. Edits are kept.")
    ] = None,
    detach: Annotated[bool, typer.Option("--detach", help="Run in the background.")] = False,
) -> None:
    """Run the daemon: agents do the cards, and what is proven lands. Ctrl+C stops it."""
    from bandit_py.actions.everyday.start import next_time

    flags = given(seat=given(agent=agent, model=model, transport=transport), workers=workers)
    flags |= given(only=only, visible=None if visible is None else read_roles(visible))
    flags |= given(max_cards=max_cards, until=None if until is None else next_time(until))
    factory = open_current_factory()
    run = RunOptions.read(flags, "The flag")
    if detach:
        arguments = [word for word in sys.argv[1:] if word != "--detach"]
        pid, first_output = pause_stop.detach(factory, arguments)
        say(first_output)
        say(f"The daemon runs in the background (pid {pid}). End it with: factory stop")
        say(f"Its output goes to {factory.project.daemon_output}")
    elif not run_daemon(factory, run, drain) and (drain or only):
        for number in run.only:
            if why := full_reason(factory.store.state, factory.store.state.card(number)):
                warn(f"Card {number}: {why}")
        warn(NOT_ALL_DONE)
        raise typer.Exit(1)


def read_roles(text: str) -> list[str]:
    """Return the role names in a list split by commas or spaces, in which `none` names no role."""
    return [role for role in text.lower().replace(",", " ").split() if role != "none"]


def run_daemon(factory: Factory, run: RunOptions, drain: bool) -> bool:
    """Run the daemon in the foreground, print what it does, and tell whether all cards are done."""
    from bandit_py.actions.everyday.start import start
    from bandit_py.cli.everyday.daemon_output import DaemonPrinter

    printer = DaemonPrinter()
    with printer.reminding():
        return start(factory, run, drain, printer.event, printer.notice)

"""`factory events`."""

from typing import Annotated

import typer

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.inspect.read_events import read_events
from bandit_py.cli.options import AsJson, open_current_factory
from bandit_py.cli.output import say_bytes, say_event


def events(
    number: Annotated[
        int | None, typer.Option("--card", metavar="ID", help="Only this card's events.")
    ] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Go on as events come.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print the log, an event a line."""
    factory = open_current_factory()
    if number is not None:
        read_card(factory, number)
    for event, line in read_events(factory, follow):
        if number is not None and getattr(event, "card", None) != number:
            continue
        if as_json:
            say_bytes(line + b"\n")
        else:
            say_event(event)

"""`factory strike`."""

from typing import Annotated

import typer

from bandit_py.actions.steer.strike import strike
from bandit_py.cli.options import (
    CardId,
    open_current_factory,
)
from bandit_py.cli.output import say
from bandit_py.cli.steer.daemon_notice import say_if_no_daemon
from bandit_py.core.text import list_some


def strike_tests(
    number: CardId,
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="PATH", help="Which; by default all.")
    ] = None,
) -> None:
    """Drop tests that the examiner got wrong, and gate the card again without them."""
    factory = open_current_factory()
    struck = strike(factory, number, paths or ())
    say(f"Struck {list_some(struck)}. The gate runs again.")
    say_if_no_daemon(factory)

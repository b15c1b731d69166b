"""`factory choose`."""

from typing import Annotated

import typer

from bandit_py.actions.steer.choose import choose
from bandit_py.cli.options import CardId, open_current_factory
from bandit_py.cli.output import say
from bandit_py.cli.steer.daemon_notice import say_if_no_daemon


def choose_attempt(
    number: CardId,
    attempt: Annotated[int, typer.Argument(metavar="N", help="The attempt's number.")],
) -> None:
    """Land another of a card's attempts. What the card has landed is reverted first."""
    factory = open_current_factory()
    say(choose(factory, number, attempt))
    say_if_no_daemon(factory)

"""`factory approve`."""

from typing import Annotated

import typer

from bandit_py.actions.steer.approve import ShownForApproval, approve
from bandit_py.cli.options import (
    CardIds,
    open_current_factory,
)
from bandit_py.cli.output import say
from bandit_py.cli.steer.daemon_notice import say_if_no_daemon
from bandit_py.core.errors import FactoryError


def approve_cards(
    numbers: CardIds,
    commit: Annotated[
        str | None, typer.Option(metavar="SHA", help="Approve only if this is the card's work.")
    ] = None,
) -> None:
    """Accept the plan or the work of a card in review. This never waives a red check."""
    if commit is not None and len(numbers) > 1:
        raise FactoryError("--commit names the work of one card. Approve each by itself.")
    factory = open_current_factory()
    for number in numbers:
        say(approve(factory, number, ShownForApproval(commit)))
    say_if_no_daemon(factory)

"""`factory revert`."""

from typing import Annotated

import typer

from bandit_py.actions.inspect import board
from bandit_py.actions.steer import pause_stop
from bandit_py.cli.everyday.start import run_daemon
from bandit_py.cli.options import CardId, open_current_factory
from bandit_py.cli.output import say, warn
from bandit_py.core.config.settings import RunOptions
from bandit_py.core.describe.waiting_reasons import own_reason


def revert(
    number: CardId,
    reason: Annotated[
        str, typer.Option(metavar="TEXT", help="What was wrong with it, for the refiner.")
    ] = "",
) -> None:
    """Undo a landed card. The revert is gated like any change, and costs no model turn."""
    from bandit_py.actions.steer.revert import add_revert, describe_dependents

    factory = open_current_factory()
    card, dependents = add_revert(factory, number, reason)
    say(f"Card {card.id} reverts card {number}.", bold=True)
    if dependents:
        warn(describe_dependents(number, dependents))
    if not pause_stop.wait_while_daemon_works(factory, card.id):
        run_daemon(factory, RunOptions(only=(card.id,)), drain=True)
    card = board.read_card(factory, card.id)
    if card.column != "done":
        warn(f"The revert has not landed. {own_reason(card) or ''}")
        raise typer.Exit(1)
    if card.delivery.commit is None:
        say("It was undone already.")
    elif card.delivery.stays:
        say(f"The revert is commit {card.delivery.commit[:8]} on {card.branch}, for you to merge.")
    else:
        say(f"Reverted, as commit {card.delivery.commit[:8]}.")

"""`factory diff`."""

from typing import Annotated

import typer

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.inspect.card_diff import card_diff, note_on_approved_files
from bandit_py.cli.options import CardId, open_current_factory
from bandit_py.cli.output import say_bytes, warn


def diff(
    number: CardId,
    is_whole: Annotated[
        bool, typer.Option("--all", help="Also print the files that you approved before.")
    ] = False,
) -> None:
    """Print a card's change as a patch."""
    factory = open_current_factory()
    card = read_card(factory, number)
    if not is_whole and (note := note_on_approved_files(factory, card)):
        warn(note)
    if patch := card_diff(factory, card, "--binary", is_whole=is_whole):
        say_bytes(patch)
    else:
        warn(f"Card {number} has changed nothing.")

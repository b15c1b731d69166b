"""`factory diff`."""

from typing import Annotated

import typer

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.inspect.card_diff import attempt_diff, card_diff, note_on_approved_files
from bandit_py.cli.options import CardId, open_current_factory
from bandit_py.cli.output import say_bytes, warn


def diff(
    number: CardId,
    is_whole: Annotated[
        bool, typer.Option("--all", help="Also print the files that you approved before.")
    ] = False,
    attempt: Annotated[
        int | None, typer.Option(metavar="N", help="Print the change of this attempt.")
    ] = None,
) -> None:
    """Print a card's change as a patch."""
    factory = open_current_factory()
    card = read_card(factory, number)
    if attempt is not None:
        _say_patch(attempt_diff(factory, card, attempt, "--binary"), f"Attempt {attempt}")
        return
    if not is_whole and (note := note_on_approved_files(factory, card)):
        warn(note)
    _say_patch(card_diff(factory, card, "--binary", is_whole=is_whole), f"Card {number}")


def _say_patch(patch: bytes, author: str) -> None:
    """Print a patch, or say that its `author` has changed nothing."""
    if patch:
        say_bytes(patch)
    else:
        warn(f"{author} has changed nothing.")

"""`factory diff`."""

from bandit_py.actions.inspect.board import read_card
from bandit_py.actions.inspect.card_diff import card_diff
from bandit_py.cli.options import CardId, open_current_factory
from bandit_py.cli.output import say_bytes, warn


def diff(number: CardId) -> None:
    """Print a card's change as a patch."""
    factory = open_current_factory()
    if patch := card_diff(factory, read_card(factory, number), "--binary"):
        say_bytes(patch)
    else:
        warn(f"Card {number} has changed nothing.")

"""`factory cancel`."""

from bandit_py.actions.steer.cancel import cancel
from bandit_py.cli.options import (
    CardIds,
    open_current_factory,
)
from bandit_py.cli.output import say


def cancel_cards(numbers: CardIds) -> None:
    """Take a card off the board. Its branch is kept."""
    factory = open_current_factory()
    for number in numbers:
        card = cancel(factory, number)
        message = f"Cancelled card {number}."
        if card.attempt.work or card.step:
            message += f" Its work stays on the branch {card.branch}."
        say(message)

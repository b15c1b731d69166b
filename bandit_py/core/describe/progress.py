"""Says what a running step is doing."""

from bandit_py.core import events as e
from bandit_py.core.cards.card import Card
from bandit_py.core.describe.amounts import describe_spending
from bandit_py.core.usage import Usage


def current_action(card: Card) -> str | None:
    """Return what the card's running step last said that it does, such as which check runs."""
    progress = card.running.progress
    return progress.action if progress and progress.action else None


def describe_progress(event: e.TurnProgressed) -> str:
    """Return the action, with what the step has spent if it has reported any."""
    action = event.action or "going on"
    return action if event.usage == Usage() else f"{action} ({describe_spending(event.usage)})"
